// A known-answer test of $model: one inference on $input_words, under Ruyi's probe.
// If your firmware has a main of its own, define RUYI_PROBE_NO_MAIN and call RunKnownAnswerTest from there.
#include "${stem}_model_data.h"
#include "${stem}_op_resolver.h"
#include "ruyi_probe.h"
#include "tensorflow/lite/micro/micro_interpreter.h"
#include "tensorflow/lite/micro/system_setup.h"

// Optimized kernels may need more.
#ifndef RUYI_ARENA_BYTES
#define RUYI_ARENA_BYTES $arena
#endif

namespace {

alignas(16) uint8_t arena[RUYI_ARENA_BYTES];

struct Answer {
  uint32_t checksum;
  float signed_sum, tolerance;  // for floats
};

const Answer kAnswers[] = {
$answers
};

$fill

bool IsRight(const TfLiteTensor* tensor, const Answer& answer) {
  if (ruyi::Checksum(tensor->data.data, tensor->bytes) == answer.checksum) return true;
  if (tensor->type != kTfLiteFloat32) return false;
  const float difference = ruyi::SignedSum(tensor->data.f, tensor->bytes / sizeof(float)) - answer.signed_sum;
  return difference <= answer.tolerance && -difference <= answer.tolerance;
}

bool Fail(const char* why) {
  RUYI_PROBE_PRINT(why);
  return false;
}

}  // namespace

bool RunKnownAnswerTest() {
  ${resolver}OpResolver resolver;
  if (Register${resolver}Ops(resolver) != kTfLiteOk) return Fail("Known-answer test: FAILED to register the ops");
  ruyi::Probe probe(resolver, $array, ${array}_len);
  tflite::MicroInterpreter interpreter(tflite::GetModel($array), probe, arena, sizeof arena$variables);
  if (interpreter.AllocateTensors() != kTfLiteOk) return Fail("Known-answer test: FAILED; raise RUYI_ARENA_BYTES");
  for (size_t slot = 0; slot < interpreter.inputs_size(); ++slot) Fill(interpreter.input(slot), slot);
  if (interpreter.Invoke() != kTfLiteOk) return Fail("Known-answer test: FAILED to run");
  for (size_t slot = 0; slot < interpreter.outputs_size(); ++slot)
    if (!IsRight(interpreter.output(slot), kAnswers[slot])) return Fail("Known-answer test: FAILED; give Ruyi this log");
  RUYI_PROBE_PRINT("Known-answer test: passed");
  return true;
}

#ifndef RUYI_PROBE_NO_MAIN
int main() {
  tflite::InitializeTarget();
  return RunKnownAnswerTest() ? 0 : 1;
}
#endif
