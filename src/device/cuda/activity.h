/* When the GPU was at work, by CUPTI's records of kernels, copies and fills on any stream. */
#pragma once

#include "device/cuda/driver.h"

/* Without CUPTI, this is ERROR_MACHINE. */
bool cuda_activity_begin(const struct cuda_driver *driver, struct error *error);

/* The device must be idle. Gives the time since that call in which anything ran. */
bool cuda_activity_end(double *busy_ms, struct error *error);
