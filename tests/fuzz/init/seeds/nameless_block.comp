layout(binding = 0) buffer  { mat4 a; int b; };
void main() {}
