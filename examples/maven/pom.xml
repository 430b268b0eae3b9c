<?xml version="1.0" encoding="UTF-8"?>
<!-- One dependency, which runs on every platform.
     Run `./dev publishLocal` in the checkout, then here: mvn -q compile exec:java -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>tenon-from-maven</artifactId>
  <version>1</version>

  <properties>
    <tenon.repo>${project.baseUri}../../build/repo</tenon.repo>
    <exec.mainClass>example.Main</exec.mainClass>
    <maven.compiler.source>11</maven.compiler.source>
    <maven.compiler.target>11</maven.compiler.target>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <repositories>
    <repository>
      <id>tenon</id>
      <url>${tenon.repo}</url>
    </repository>
  </repositories>

  <dependencies>
    <dependency>
      <groupId>dev.tenon</groupId>
      <artifactId>tenon</artifactId>
      <version>0.1.0</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <version>3.6.4</version>
      </plugin>
    </plugins>
  </build>
</project>
