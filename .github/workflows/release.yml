# Uploads a signed bundle to the Central Portal, where a maintainer then presses Publish.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  checks:
    uses: ./.github/workflows/ci.yml

  upload:
    needs: checks
    runs-on: ubuntu-24.04
    environment: central
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0}
      - uses: actions/setup-java@v5
        with: {distribution: temurin, java-version: 17}
      - uses: mamba-org/setup-micromamba@v2
        with: {micromamba-binary-path: /usr/local/bin/micromamba, init-shell: none}
      - run: sudo apt-get update && sudo apt-get install -y gcc-mingw-w64-x86-64-win32
      - name: The tag names the version
        run: grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - name: Nothing public broke since the previous release
        run: |
          if previous=$(git describe --tags --abbrev=0 --match 'v*' HEAD^); then
            ./dev compareApi "-Psince=$previous"
          fi
      - name: Build, before any secret is at hand
        run: ./dev --no-daemon publishLocal
      - name: Sign
        env:
          SIGNING_KEY: ${{ secrets.SIGNING_KEY }}
          SIGNING_PASSPHRASE: ${{ secrets.SIGNING_PASSPHRASE }}
        run: |
          gpg --batch --import <<<"$SIGNING_KEY"
          ./dev --no-daemon centralBundle
      - name: Upload
        env:
          CENTRAL_TOKEN: ${{ secrets.CENTRAL_TOKEN }}
        run: >
          curl --fail-with-body --header "Authorization: Bearer $CENTRAL_TOKEN"
          --form bundle=@build/central-bundle.zip
          "https://central.sonatype.com/api/v1/publisher/upload?name=tenon-$GITHUB_REF_NAME&publishingType=USER_MANAGED"
