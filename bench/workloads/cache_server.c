// A key-value server with a thread per connection, and its clients, on loopback: system calls, locks, parsing.
// Build with -pthread. The argument scales the work; 100 takes about half a second.
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CLIENTS = 4, BATCH = 16, KEYS = 5000, BUCKETS = 4096, BUFFER = 4096, LINE = 64 };

typedef struct Item {
  struct Item* next;
  char* key;
  char* value;
} Item;

typedef struct {
  int number, batches;
  long received;
} Client;

static Item* buckets[BUCKETS];
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static struct sockaddr_in address;

static void require(int holds, const char* what) {
  if (holds) return;
  perror(what);
  exit(1);
}

static Item** find(const char* key) {
  unsigned hash = 2166136261U;
  for (const char* next = key; *next != '\0'; next++) hash = (hash ^ (unsigned char)*next) * 16777619U;
  Item** link = &buckets[hash % BUCKETS];
  while (*link != NULL && strcmp((*link)->key, key) != 0) link = &(*link)->next;
  return link;
}

static char* next_word(char** text) {
  char* word = *text;
  while (**text != ' ' && **text != '\0') ++*text;
  if (**text == ' ') *(*text)++ = '\0';
  return word;
}

static int answer(char* line, char* reply) {
  const char* verb = next_word(&line);
  const char* key = next_word(&line);
  const char* text = "STORED";
  pthread_mutex_lock(&table_lock);
  Item** link = find(key);
  if (strcmp(verb, "GET") == 0) {
    text = *link != NULL ? (*link)->value : "MISSING";
  } else {
    if (*link == NULL) {
      *link = calloc(1, sizeof **link);
      (*link)->key = strdup(key);
    }
    free((*link)->value);
    (*link)->value = strdup(line);
  }
  int length = snprintf(reply, LINE, "%s\n", text);
  pthread_mutex_unlock(&table_lock);
  return length;
}

static void* serve(void* argument) {
  int connection = *(int*)argument;
  char requests[BUFFER];
  char replies[BUFFER];
  for (long held = 0, got; (got = read(connection, requests + held, BUFFER - held)) > 0;) {
    held += got;
    char* line = requests;
    long length = 0;
    for (char* end; (end = memchr(line, '\n', requests + held - line)) != NULL; line = end + 1) {
      *end = '\0';
      length += answer(line, replies + length);
    }
    held -= line - requests;
    memmove(requests, line, held);
    require(write(connection, replies, length) == length, "write");
  }
  close(connection);
  return NULL;
}

static void* ask(void* argument) {
  Client* client = argument;
  int connection = socket(AF_INET, SOCK_STREAM, 0);
  int on = 1;
  require(connection >= 0 && connect(connection, (struct sockaddr*)&address, sizeof address) == 0, "connect");
  setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  unsigned random = client->number;
  char buffer[BUFFER];
  for (int batch = 0; batch < client->batches; batch++) {
    long length = 0;
    for (int i = 0; i < BATCH; i++) {
      random = random * 1664525 + 1013904223;
      unsigned key = (random >> 8) % KEYS;
      length += random >> 30 == 0
                    ? snprintf(buffer + length, LINE, "SET user:%d:%u visit %d\n", client->number, key, batch)
                    : snprintf(buffer + length, LINE, "GET user:%d:%u\n", client->number, key);
    }
    require(write(connection, buffer, length) == length, "write");
    for (int lines = 0; lines < BATCH;) {
      long got = read(connection, buffer, BUFFER);
      require(got > 0, "read");
      for (long i = 0; i < got; i++) lines += buffer[i] == '\n';
      client->received += got;
    }
  }
  close(connection);
  return NULL;
}

int main(int argc, char** argv) {
  int listener = socket(AF_INET, SOCK_STREAM, 0);
  socklen_t size = sizeof address;
  address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  require(listener >= 0 && bind(listener, (struct sockaddr*)&address, size) == 0 && listen(listener, CLIENTS) == 0 &&
              getsockname(listener, (struct sockaddr*)&address, &size) == 0,
          "listen");
  Client clients[CLIENTS];
  int connections[CLIENTS];
  pthread_t threads[2 * CLIENTS];
  for (int i = 0; i < CLIENTS; i++) {
    clients[i] = (Client){i, 100 * (argc > 1 ? atoi(argv[1]) : 100), 0};
    pthread_create(&threads[i], NULL, ask, &clients[i]);
    connections[i] = accept(listener, NULL, NULL);
    pthread_create(&threads[CLIENTS + i], NULL, serve, &connections[i]);
  }
  long received = 0;
  for (int i = 0; i < 2 * CLIENTS; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < CLIENTS; i++) received += clients[i].received;
  printf("%ld\n", received);
  return 0;
}
