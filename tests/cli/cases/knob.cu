__global__ void spin(unsigned *y, int turns)
{
    int i = threadIdx.x;
#include "knob.h"
}
