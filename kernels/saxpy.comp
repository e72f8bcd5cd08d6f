#version 450
/* y = a * x + y. A thread takes ITEMS elements, BLOCK apart so that a group's loads coalesce. */
layout(local_size_x = BLOCK) in;
layout(binding = 0) restrict buffer Y { float y[]; };
layout(binding = 1) restrict readonly buffer X { float x[]; };
layout(push_constant) uniform Scalars { float a; int n; };

void main()
{
    int first = int(gl_WorkGroupID.x * BLOCK * ITEMS + gl_LocalInvocationID.x);
    for (int item = 0; item < ITEMS; item++) {
        int i = first + item * BLOCK;
        if (i < n)
            y[i] += a * x[i];
    }
}
