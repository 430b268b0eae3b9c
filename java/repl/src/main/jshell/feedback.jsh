// JShell would cut a tensor at 80 characters, and push its first row out of line with the others.
/set mode tenon normal -quiet
/set truncation tenon 10000
/set format tenon result "{name} ==>%n{value}{post}" added,modified,replaced-ok-primary
/set feedback tenon
System.out.println("Tenon is imported. Try: Tensor.arange(6).reshape(2, 3).sum(0), or Tenon.doctor()");
