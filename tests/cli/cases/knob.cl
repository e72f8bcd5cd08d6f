__kernel void spin(__global unsigned *y, int turns)
{
    int i = get_global_id(0);
#include "knob.h"
}
