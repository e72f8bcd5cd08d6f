/* NVIDIA's management library. Its header does not come with the driver, so its ABI is here. */
#include "device/sensors.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "device/library.h"
#include "device/meter.h"

enum {
    SLOWED_BY_POWER_CAP = 0x04,
    SLOWED_BY_HARDWARE = 0x08,
    SLOWED_BY_HEAT_IN_SOFTWARE = 0x20,
    SLOWED_BY_HEAT_IN_HARDWARE = 0x40,
    SLOWED_BY_POWER_BRAKE = 0x80,
    THROTTLED = SLOWED_BY_POWER_CAP | SLOWED_BY_HARDWARE | SLOWED_BY_HEAT_IN_SOFTWARE |
                SLOWED_BY_HEAT_IN_HARDWARE | SLOWED_BY_POWER_BRAKE,
};

enum { CLOCK_OF_CORES = 1, CLOCK_OF_MEMORY = 2, TEMPERATURE_OF_DIE = 0 };

enum { POLL_MICROSECONDS = 500 };

/* For the power to settle under a new load, and for a window to fill before it is given up. */
static const double LEAD_IN_SECONDS = 0.1, TIMEOUT_SECONDS = 3;

/* Each function returns 0 for success. */
struct sensors {
    int (*start)(void);
    int (*stop)(void);
    int (*find)(const char *uuid, void **device);
    int (*clock_reasons)(void *device, unsigned long long *reasons);
    int (*energy)(void *device, unsigned long long *millijoules); /* these three may be NULL */
    int (*clock)(void *device, int which, unsigned *megahertz);
    int (*temperature)(void *device, int which, unsigned *celsius);
    void *device;
};

static const struct library_symbol SYMBOLS[] = {
    {"nvmlInit_v2", offsetof(struct sensors, start), false},
    {"nvmlShutdown", offsetof(struct sensors, stop), false},
    {"nvmlDeviceGetHandleByUUID", offsetof(struct sensors, find), false},
    {"nvmlDeviceGetCurrentClocksThrottleReasons", offsetof(struct sensors, clock_reasons), false},
    {"nvmlDeviceGetTotalEnergyConsumption", offsetof(struct sensors, energy), true},
    {"nvmlDeviceGetClockInfo", offsetof(struct sensors, clock), true},
    {"nvmlDeviceGetTemperature", offsetof(struct sensors, temperature), true},
};

static struct sensors *open_by_uuid(const struct device_info *device, struct error *error)
{
    static const char *const FILES[] = {"libnvidia-ml.so.1", NULL};
    struct sensors sensors;
    if (!library_load(FILES, SYMBOLS, COUNT_OF(SYMBOLS), &sensors, error))
        return NULL;
    int result = sensors.start();
    if (result) {
        error_format(error, ERROR_MACHINE, "NVML does not start (its error %d)", result);
        return NULL;
    }
    char uuid[sizeof "GPU-" + sizeof device->uuid];
    snprintf(uuid, sizeof uuid, "GPU-%s", device->uuid);
    if (sensors.find(uuid, &sensors.device)) {
        sensors.stop();
        error_format(error, ERROR_MACHINE, "NVML knows no device %s", uuid);
        return NULL;
    }
    return xmemdup(&sensors, sizeof sensors);
}

struct sensors *sensors_open(const struct device_info *device)
{
    struct error ignored;
    return strcasestr(device->vendor, "NVIDIA") ? open_by_uuid(device, &ignored) : NULL;
}

struct sensors *sensors_open_for_energy(const struct device_info *device, struct error *error)
{
    struct sensors *sensors = open_by_uuid(device, error);
    unsigned long long millijoules;
    if (sensors && sensors->energy && !sensors->energy(sensors->device, &millijoules))
        return sensors;
    if (sensors)
        error_format(error, ERROR_MACHINE, "NVML does not count this device's energy");
    error_format_prefix(error, "it needs a whole NVIDIA GPU, Volta or later: ");
    sensors_close(sensors);
    return NULL;
}

void sensors_close(struct sensors *sensors)
{
    if (sensors)
        sensors->stop();
    free(sensors);
}

bool sensors_throttled(struct sensors *sensors)
{
    unsigned long long reasons;
    return sensors && !sensors->clock_reasons(sensors->device, &reasons) && (reasons & THROTTLED);
}

/* Until its thread is joined, only the flags are shared. */
struct poller {
    const struct sensors *sensors;
    struct meter meter;
    struct sensor_means sums; /* of the readings at each edge */
    size_t readings;
    atomic_bool has_enough, must_stop;
};

static double read_gauge(int (*gauge)(void *, int, unsigned *), void *device, int which)
{
    unsigned value;
    return gauge && !gauge(device, which, &value) ? (double)value : NAN;
}

static void poll_once(struct poller *poller)
{
    const struct sensors *sensors = poller->sensors;
    unsigned long long millijoules;
    if (sensors->energy(sensors->device, &millijoules) ||
        !meter_add(&poller->meter, clock_seconds(), (double)millijoules / 1000))
        return;
    poller->sums.clock_mhz += read_gauge(sensors->clock, sensors->device, CLOCK_OF_CORES);
    poller->sums.memory_clock_mhz += read_gauge(sensors->clock, sensors->device, CLOCK_OF_MEMORY);
    poller->sums.celsius += read_gauge(sensors->temperature, sensors->device, TEMPERATURE_OF_DIE);
    poller->readings++;
}

/* It goes on when the window is full, so that a long run is seen to its end. */
static void *keep_polling(void *context)
{
    struct poller *poller = context;
    const struct meter *meter = &poller->meter;
    double deadline = meter->opens_at + meter->least_seconds + TIMEOUT_SECONDS;
    while (!atomic_load(&poller->must_stop)) {
        poll_once(poller);
        if (meter_is_full(meter) || clock_seconds() > deadline)
            atomic_store(&poller->has_enough, true);
        usleep(POLL_MICROSECONDS);
    }
    return NULL;
}

bool sensors_watch(struct sensors *sensors, double seconds,
                   bool (*load)(void *context, struct error *error), void *context,
                   struct sensor_means *means, struct error *error)
{
    struct poller poller = {.sensors = sensors,
                            .meter = {clock_seconds() + LEAD_IN_SECONDS, .least_seconds = seconds}};
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, keep_polling, &poller);
    if (failure)
        return error_set(error, ERROR_MACHINE, "cannot start a thread: %s", strerror(failure));
    bool ok;
    do
        ok = load(context, error);
    while (ok && !atomic_load(&poller.has_enough));
    atomic_store(&poller.must_stop, true);
    pthread_join(thread, NULL);
    if (!ok)
        return false;
    if (!meter_is_full(&poller.meter))
        return error_set(error, ERROR_MACHINE, "the device's count of energy has stopped");
    double readings = (double)poller.readings;
    *means = (struct sensor_means){meter_watts(&poller.meter), poller.sums.clock_mhz / readings,
                                   poller.sums.memory_clock_mhz / readings,
                                   poller.sums.celsius / readings};
    return true;
}
