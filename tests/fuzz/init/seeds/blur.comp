#version 450
layout(local_size_x_id = 0, local_size_y = 4) in;
layout(constant_id = 1) const int TAPS = 2;
struct Cell { vec4 colour; };
layout(std430, binding = 2) writeonly buffer Out { vec4 data[]; } result;
layout(std430, binding = 0) readonly buffer In { Cell cells[]; };
layout(push_constant) uniform Push { uint width, height; float gain; } push;
void main()
{
    uint x = gl_GlobalInvocationID.x, y = gl_GlobalInvocationID.y;
    if (x < push.width && y < push.height)
        result.data[y * push.width + x] = push.gain * cells[y * push.width + x].colour;
}
