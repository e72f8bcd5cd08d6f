#version 450
/* A Vulkan shader must open with that line, so specs put this file before a portable kernel. */
