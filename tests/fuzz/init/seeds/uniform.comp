#version 450
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) uniform Params { uint width; uint height; float gain; } params;
layout(binding = 1) buffer D { float d[]; };
void main() { uvec2 p = gl_GlobalInvocationID.xy; if (p.x < params.width && p.y < params.height) d[p.y*params.width+p.x] *= params.gain; }
