// A print queue that crashes while it drains, long after the write that damaged it. docs/tutorial.md finds that write.
#include <stdio.h>
#include <string.h>

enum { TITLE_SIZE = 12, JOB_COUNT = 300 };

struct printer {
  int pages;
};

struct job {
  char title[TITLE_SIZE];
  unsigned char floor;  // from 1
  int pages;
};

static struct printer lobby, office;
static struct printer* printers[] = {NULL, &lobby, &office};
static struct job jobs[JOB_COUNT];

static void retitle(struct job* job, const char* title) {
  size_t length = strlen(title);
  if (length > TITLE_SIZE) {
    length = TITLE_SIZE;
  }
  memcpy(job->title, title, length);
  job->title[length] = 0;
}

static void print_job(const struct job* job) {
  struct printer* out = printers[job->floor];
  out->pages += job->pages;
}

int main(void) {
  for (int i = 0; i < JOB_COUNT; i++) jobs[i].floor = 1 + i % 2;
  for (int edit = 0; edit < 50000; edit++) {
    struct job* job = &jobs[edit * 7 % JOB_COUNT];
    retitle(job, edit == 4321 ? "minutes of the board" : "draft");
    job->pages++;
  }
  for (int i = 0; i < JOB_COUNT; i++) print_job(&jobs[i]);
  printf("%d and %d pages\n", lobby.pages, office.pages);
  return 0;
}
