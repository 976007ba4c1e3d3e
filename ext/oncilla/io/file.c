#include "io/file.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/descriptor.h"

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

/* A file's times lag the clock by up to a tick of the kernel, or by two seconds where they are whole. */
#define FINE_LAG (20 * ONC_MILLISECOND)
#define COARSE_LAG (2 * ONC_SECOND)
#define SAMPLES 16
#define SAMPLE_SIZE 1024

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the list. No other is taken under it. */
static onc_link open_files = {&open_files, &open_files};

void onc_files_lock(void) { pthread_mutex_lock(&lock); }

void onc_files_unlock(void) { pthread_mutex_unlock(&lock); }

void onc_files_close_all(void) {
  for (onc_link *link; (link = onc_list_shift(&open_files));) onc_close(&ONC_OWNER(link, onc_file, link)->fd);
}

onc_file *onc_file_adopt(int fd) {
  onc_file *file = fd >= 0 ? malloc(sizeof *file) : NULL;
  if (!file) {
    onc_close(&fd);
    return NULL;
  }
  *file = (onc_file){.references = 1, .fd = fd};
  onc_files_lock();
  onc_list_append(&open_files, &file->link);
  onc_files_unlock();
  return file;
}

onc_file *onc_file_in_memory(onc_slice bytes) {
  onc_file *file = malloc(sizeof *file + bytes.len);
  if (!file) return NULL;
  *file = (onc_file){.references = 1, .fd = -1, .size = bytes.len, .in_memory = true};
  onc_link_init(&file->link);
  if (bytes.len > 0) memcpy(file->memory, bytes.bytes, bytes.len);
  return file;
}

onc_file *onc_file_retain(onc_file *file) {
  atomic_fetch_add(&file->references, 1);
  return file;
}

void onc_file_release(onc_file *file) {
  if (!file || atomic_fetch_sub(&file->references, 1) > 1) return;
  if (file->budget) onc_budget_give_back(file->budget, file->charge);
  onc_files_lock();
  onc_unlink(&file->link);
  onc_files_unlock();
  onc_close(&file->fd);
  free(file);
}

bool onc_file_append(onc_file *file, onc_slice bytes) {
  if (!onc_budget_take(file->budget, bytes.len)) return false;
  for (size_t done = 0; done < bytes.len;) {
    ssize_t written = pwrite(file->fd, bytes.bytes + done, bytes.len - done, (off_t)(file->size + done));
    if (written > 0) {
      done += (size_t)written;
    } else if (written == 0 || errno != EINTR) {
      onc_budget_give_back(file->budget, bytes.len);
      return false;
    }
  }
  file->charge = file->size += bytes.len;
  return true;
}

static onc_time time_of(struct timespec time) { return time.tv_sec * ONC_SECOND + time.tv_nsec; }

static onc_file_version version_in(const struct stat *status) {
  return (onc_file_version){(uint64_t)status->st_dev, status->st_ino, (uint64_t)status->st_size,
                            time_of(status->st_mtim), time_of(status->st_ctim)};
}

bool onc_file_version_of(int fd, onc_file_version *version) {
  struct stat status;
  if (fstat(fd, &status) != 0) return false;
  *version = version_in(&status);
  return true;
}

bool onc_file_has_version(const char *path, const onc_file_version *version) {
  struct stat status;
  if (stat(path, &status) != 0) return false;
  onc_file_version now = version_in(&status);
  return memcmp(&now, version, sizeof now) == 0;
}

/* By the time of the last change, which unlike that of the last write cannot be set. */
bool onc_file_is_recent(const onc_file *file, onc_time duration) {
  struct stat status;
  if (fstat(file->fd, &status) != 0) return true;
  onc_time lag = status.st_ctim.tv_nsec == 0 ? COARSE_LAG : FINE_LAG;
  return time_of(status.st_ctim) + lag >= onc_read_clock(CLOCK_REALTIME) - duration;
}

static onc_time modified(const onc_file *file) {
  struct stat status;
  return fstat(file->fd, &status) == 0 ? time_of(status.st_mtim) : -1;
}

/* FNV-1a over samples from the range's first byte to its last. */
static uint64_t digest(const onc_file *file) {
  uint64_t hash = 0xCBF29CE484222325U;
  size_t size = file->stamp.len < SAMPLE_SIZE ? (size_t)file->stamp.len : SAMPLE_SIZE;
  for (uint64_t sample = 0; sample < SAMPLES; sample++) {
    unsigned char bytes[SAMPLE_SIZE];
    uint64_t at = file->stamp.offset + (file->stamp.len - size) * sample / (SAMPLES - 1);
    ssize_t count = pread(file->fd, bytes, size, (off_t)at);
    for (ssize_t i = 0; i < count; i++) hash = (hash ^ bytes[i]) * 0x100000001B3U;
  }
  return hash;
}

void onc_file_remember(onc_file *file, uint64_t offset, uint64_t len) {
  file->stamp = (onc_file_stamp){.offset = offset, .len = len, .modified = modified(file)};
  file->stamp.digest = digest(file);
}

bool onc_file_intact(onc_file *file) {
  if (file->stamp.len == 0) return true;
  onc_time latest = modified(file);
  if (latest != file->stamp.modified && digest(file) != file->stamp.digest) {
    errno = ESTALE;
    return false;
  }
  file->stamp.modified = latest;
  return true;
}

ssize_t onc_file_read(onc_file *file, char *into, size_t len, uint64_t offset) {
  if (file->in_memory) {
    memcpy(into, file->memory + offset, len);
    return (ssize_t)len;
  }
  ssize_t count = pread(file->fd, into, len, (off_t)offset);
  return count < 0 || onc_file_intact(file) ? count : -1;
}
