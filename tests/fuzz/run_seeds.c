/* Stands in for libFuzzer: gives the target each file of one folder. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "target.h"

int main(int argc, char **argv)
{
    DIR *folder = argc == 2 ? opendir(argv[1]) : NULL;
    if (!folder)
        return 2;
    size_t count = 0;
    for (struct dirent *entry; (entry = readdir(folder));) {
        char *path = path_join(argv[1], entry->d_name);
        struct strbuf seed = {0};
        struct error error;
        if (file_read(path, SIZE_MAX, &seed, &error)) {
            LLVMFuzzerTestOneInput((const uint8_t *)strbuf_text(&seed), seed.length);
            count++;
        }
        strbuf_release(&seed);
        free(path);
    }
    closedir(folder);
    printf("ran %zu seeds\n", count);
    return count == 0;
}
