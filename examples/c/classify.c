/* Calls the example network from C:
 *
 *   shale compile examples/convnet.mlir -o convnet.so
 *   cc -std=c99 -I. examples/c/classify.c ./convnet.so -o classify && ./classify
 */
#include "convnet.h"

#include <stdio.h>

int main(void) {
  static float image[3 * 32 * 32];
  for (int i = 0; i < 3 * 32 * 32; ++i)
    image[i] = 1;

  float *probabilities;
  convnet_error error;
  if (convnet_classify(image, &probabilities, &error) != CONVNET_OK) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  for (int label = 0; label < 10; ++label)
    printf("class %d: %.4f\n", label, probabilities[label]);
  convnet_free(probabilities);
  return 0;
}
