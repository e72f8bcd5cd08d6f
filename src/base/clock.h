#pragma once

/* Seconds from an arbitrary start. Setting the date does not move it. */
double clock_seconds(void);
