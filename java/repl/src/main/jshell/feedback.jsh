// JShell would cut a tensor at 80 characters, and push its first row out of line with the others.
// Its own modes don't exist yet when this file runs, so this one can't start as a copy.
/set mode tenon -command
/set prompt tenon "\njshell> " "   ...> "
/set truncation tenon 10000
/set format tenon display "{name} ==>{post}{value}{post}" vardecl,varinit,expression,varvalue,assignment-added,modified,replaced-ok-primary
/set format tenon display "{pre}defined {name}{post}" class,interface,enum,annotation,record,method-added,modified,replaced-ok-primary
/set format tenon display "{pre}{name} can't be used until this is mended: {unresolved}{post}{errors}" defined,notdefined
System.out.println("Tenon is imported. Try Tensor.arange(6).reshape(2, 3).sum(0), or Tenon.doctor()");
