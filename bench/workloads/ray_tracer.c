// Traces rays through a scene of spheres: floating point, small structs by value, libm.
// Build with -lm and -pthread. The first argument scales the work; 100 takes about half a second. The second is the
// number of threads that each do all of it.
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { SPHERES = 12, WIDTH = 640, MOST_BOUNCES = 3, MOST_THREADS = 16 };

typedef struct {
  double x, y, z;
} Vector;

typedef struct {
  Vector centre;
  double radius, shade, mirror;
} Sphere;

typedef struct {
  int height;
  double brightness;
} Picture;

static Sphere scene[SPHERES];
static const Vector light = {-6, 9, -2};

static double dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static Vector minus(Vector a, Vector b) { return (Vector){a.x - b.x, a.y - b.y, a.z - b.z}; }
static Vector along(Vector from, Vector way, double length) {
  return (Vector){from.x + way.x * length, from.y + way.y * length, from.z + way.z * length};
}
static Vector unit(Vector v) {
  double scale = 1 / sqrt(dot(v, v));
  return (Vector){v.x * scale, v.y * scale, v.z * scale};
}

static const Sphere* nearest(Vector from, Vector way, double* distance) {
  const Sphere* found = NULL;
  double least = INFINITY;
  for (const Sphere* sphere = scene; sphere < scene + SPHERES; sphere++) {
    Vector offset = minus(sphere->centre, from);
    double closest = dot(offset, way);
    double depth = sphere->radius * sphere->radius - dot(offset, offset) + closest * closest;
    if (depth < 0) continue;
    double entry = closest - sqrt(depth);
    if (entry > 1e-6 && entry < least) {
      least = entry;
      found = sphere;
    }
  }
  *distance = least;
  return found;
}

static double trace(Vector from, Vector way, int bounces) {
  double distance;
  const Sphere* sphere = nearest(from, way, &distance);
  if (sphere == NULL) return 0.3 + 0.2 * way.y;
  Vector point = along(from, way, distance);
  Vector normal = unit(minus(point, sphere->centre));
  Vector to_light = unit(minus(light, point));
  Vector onward = along(way, normal, -2 * dot(way, normal));
  double value = 0.05;
  if (nearest(point, to_light, &distance) == NULL) {
    value += sphere->shade * fmax(0, dot(normal, to_light)) + pow(fmax(0, dot(onward, to_light)), 40);
  }
  return bounces == 0 ? value : value + sphere->mirror * trace(point, onward, bounces - 1);
}

static void* render(void* argument) {
  Picture* picture = argument;
  double sum = 0;
  for (int row = 0; row < picture->height; row++) {
    for (int column = 0; column < WIDTH; column++) {
      Vector way = {(double)column / WIDTH - 0.5, 0.4 - (double)row / picture->height, 1};
      sum += pow(trace((Vector){0, 1, -4}, unit(way), MOST_BOUNCES), 1 / 2.2);
    }
  }
  picture->brightness = sum / WIDTH / picture->height;
  return NULL;
}

int main(int argc, char** argv) {
  int height = 40 * (argc > 1 ? atoi(argv[1]) : 100);
  int count = argc > 2 ? atoi(argv[2]) : 1;
  if (count < 1 || count > MOST_THREADS) return 2;
  scene[0] = (Sphere){{0, -1000, 0}, 999, 0.6, 0.1};
  for (int i = 1; i < SPHERES; i++) {
    scene[i] = (Sphere){{3 * cos(i * 2.4), i % 3 - 0.3, 5 + 3 * sin(i * 2.4)}, 0.5 + 0.04 * i, 0.8, 0.05 * i};
  }
  pthread_t threads[MOST_THREADS];
  Picture pictures[MOST_THREADS];
  for (int i = 0; i < count; i++) {
    pictures[i].height = height;
    pthread_create(&threads[i], NULL, render, &pictures[i]);
  }
  for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
  printf("%.9f\n", pictures[0].brightness);
  return 0;
}
