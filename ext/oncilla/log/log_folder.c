#include "log/log_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "io/descriptor.h"

/* One part in so many of the limit is set aside for the files that are being filled. */
#define PARTS 8
/* In a restart, the old writers and the new ones write at once. */
#define GENERATIONS 2

struct onc_log_folder {
  uint64_t file_limit, kept_limit; /* The second leaves room for every writer to fill a file. */
  int fd;
  unsigned files;
  char path[];
};

onc_log_folder *onc_log_folder_create(const char *path, uint64_t limit, uint64_t writers) {
  size_t size = strlen(path) + 1;
  onc_log_folder *folder = malloc(sizeof *folder + size);
  if (!folder) return NULL;
  folder->file_limit = limit / PARTS / GENERATIONS / writers;
  folder->kept_limit = limit - limit / PARTS;
  folder->fd = -1;
  folder->files = 0;
  memcpy(folder->path, path, size);
  return folder;
}

void onc_log_folder_destroy(onc_log_folder *folder) {
  if (folder) onc_close(&folder->fd);
  free(folder);
}

static int is_ours(const struct dirent *entry) {
  return fnmatch("gvl-????????T??????Z-*.jsonl", entry->d_name, 0) == 0;
}

static int by_name(const struct dirent **a, const struct dirent **b) {
  return strcmp((*a)->d_name, (*b)->d_name);
}

/* Names start with their time, so the newest come last. */
static void make_room(const onc_log_folder *folder, int directory) {
  struct dirent **entries = NULL;
  uint64_t kept = 0;
  for (int i = scandir(folder->path, &entries, is_ours, by_name); i-- > 0; free(entries[i])) {
    struct stat file;
    if (fstatat(directory, entries[i]->d_name, &file, AT_SYMLINK_NOFOLLOW) != 0) continue;
    kept += (uint64_t)file.st_size;
    if (kept > folder->kept_limit) unlinkat(directory, entries[i]->d_name, 0);
  }
  free(entries);
}

/* Someone may have cleared the logs, with the folders above them. A failure shows when it is opened. */
static void make_folders(char *path) {
  for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, 0777);
    *slash = '/';
  }
  mkdir(path, 0777);
}

static void open_next(onc_log_folder *folder) {
  onc_close(&folder->fd);
  make_folders(folder->path);
  int directory = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (directory < 0) return;
  make_room(folder, directory);
  char stamp[32], name[96];
  struct tm now = {0};
  gmtime_r(&(time_t){time(NULL)}, &now);
  strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%SZ", &now);
  snprintf(name, sizeof name, "gvl-%s-%06u-%ld.jsonl", stamp, folder->files++, (long)getpid());
  /* Containers that share a folder can share a pid too. Appending keeps their lines whole. */
  folder->fd = openat(directory, name, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666);
  onc_close(&directory);
}

/* A file that has been removed, as an idle writer's can be, would take lines that nobody can read. */
int onc_log_folder_file(onc_log_folder *folder, size_t len) {
  struct stat file;
  bool usable = folder->fd >= 0 && fstat(folder->fd, &file) == 0 && file.st_nlink > 0;
  if (!usable || (file.st_size > 0 && (uint64_t)file.st_size + len > folder->file_limit)) open_next(folder);
  return folder->fd;
}
