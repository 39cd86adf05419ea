// y = min(max(x, -limit), limit). Try it with:
//   ascendsim op kernels/cpp/clip_rows --input x=float16:96x4096 --attr limit=0.5

#include "register/op_def_registry.h"

namespace ops {

class ClipRows : public OpDef {
public:
    explicit ClipRows(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Output("y").DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Attr("limit").AttrType(OPTIONAL).Float(1.0f);
        AICore().AddConfig("ascend910b").AddConfig("ascend910_93").AddConfig("ascend950");
    }
};

OP_ADD(ClipRows);

}  // namespace ops
