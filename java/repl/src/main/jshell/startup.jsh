import dev.tenon.*;
import static dev.tenon.DType.*;
