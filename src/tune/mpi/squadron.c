#include "tune/mpi/squadron.h"

#include "tune/mpi/remote.h"

static bool copy_task(struct task *copy, const struct task *task, struct error *error)
{
    copy->overrides = task->overrides;
    copy->shard = task->shard;
    for (size_t k = 0; k < task->snapshot.count; k++) {
        const struct snapshot_file *file = task->snapshot.files[k];
        snapshot_add(&copy->snapshot, file->path, file->text, file->size);
    }
    return (copy->spec = spec_load(&copy->snapshot, task->spec->path, &copy->overrides, error));
}

static void idle(void *cluster, double seconds)
{
    cluster_idle(cluster, seconds);
}

static void enlist(struct fleet *fleet, struct cluster *cluster, const struct seat *seat)
{
    const struct device_info *device = seat->device;
    struct strbuf label = {0};
    strbuf_printf(&label, "device %u (%s)", device->index, device->uuid);
    if (cluster->post->size > 1)
        strbuf_printf(&label, " of rank %zu on %s", seat->rank,
                      cluster->roster.offers[seat->rank].host);
    fleet_add(fleet,
              seat->rank ? remote_open(cluster, seat)
                         : crew_add(&cluster->crew, device, seat->compilers, cluster->observer),
              device->uuid, label.data);
    strbuf_release(&label);
}

bool squadron_open(struct squadron *squadron, struct cluster *cluster, size_t kind,
                   const struct task *task, const struct tuning_options *how, struct error *error)
{
    const struct roster *roster = &cluster->roster;
    const struct seat *seat = roster->seats;
    while (seat->kind != kind)
        seat++;
    *squadron = (struct squadron){
        .tuning = {&squadron->task, *how, cluster->observer, *seat->device, .reference_cache = -1,
                   .fleet = &squadron->fleet},
    };
    if (!copy_task(&squadron->task, task, error) ||
        !task_build_spaces(&squadron->task, seat->device, error) ||
        !task_plan(&squadron->task, seat->device, error))
        return false;
    /* The kinds take turns, and the time is for all of them. */
    squadron->task.spec->search.seconds /= (double)roster->kind_count;
    fleet_init(&squadron->fleet, cluster->observer, idle, cluster);
    for (; seat < roster->seats + roster->seat_count; seat++)
        if (seat->kind == kind)
            enlist(&squadron->fleet, cluster, seat);
    return true;
}

void squadron_close(struct squadron *squadron)
{
    link_stop(&squadron->tuning.references, NULL);
    fleet_release(&squadron->fleet);
    task_release(&squadron->task);
}
