// Ruyi's probe for $model. It prints a checksum of every tensor that TFLite Micro computes. Put it around your resolver:
//
//   static ruyi::Probe probe(resolver);
//   static tflite::MicroInterpreter interpreter(model, probe, arena, sizeof arena);
//
// Save what the board prints, and run `ruyi compare $model board.log`. The probe takes no heap, and nothing of the arena.
#ifndef RUYI_PROBE_H_
#define RUYI_PROBE_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "tensorflow/lite/micro/memory_helpers.h"
#include "tensorflow/lite/micro/micro_op_resolver.h"

// The tensors whose values are printed too, by number and with commas between; -1 is all. Ruyi says which it needs.
#ifndef RUYI_PROBE_DUMP
#define RUYI_PROBE_DUMP
#endif

// The model's inputs and outputs are printed whole up to this many bytes.
#ifndef RUYI_PROBE_SMALL
#define RUYI_PROBE_SMALL $small
#endif

// Which call of Invoke prints, from 0. The others run at full speed.
#ifndef RUYI_PROBE_RUN
#define RUYI_PROBE_RUN 0
#endif

// Prints one line of up to 100 characters, and a line end. A build without error strings has no MicroPrintf.
#ifndef RUYI_PROBE_PRINT
#include "tensorflow/lite/micro/micro_log.h"
#define RUYI_PROBE_PRINT(line) MicroPrintf("%s", line)
#endif

namespace ruyi {

constexpr int kOpKinds = $op_kinds;
constexpr int kNodes = $nodes;
constexpr uint32_t kModelChecksum = ${model_checksum}u;

// The CRC-32 of zlib, without a table.
inline uint32_t Checksum(const void* data, size_t size) {
  uint32_t crc = 0xFFFFFFFFu;
  for (size_t i = 0; i < size; ++i) {
    crc ^= static_cast<const uint8_t*>(data)[i];
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ (crc & 1 ? 0xEDB88320u : 0);
  }
  return ~crc;
}

inline uint8_t NoiseByte(uint32_t place) {
  const uint32_t mixed = (place + 1) * 2654435761u;
  return static_cast<uint8_t>(((mixed ^ (mixed >> 15)) * 2246822519u) >> 24);
}

// Floats differ in their last bits from one processor to the next. Their sum with mixed signs shows by how much.
inline float SignedSum(const float* values, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; ++i) sum += static_cast<double>(NoiseByte(i) & 1 ? values[i] : -values[i]);
  return static_cast<float>(sum);
}

// "RUYI", a letter, words, and a checksum of all that, so that a damaged line is never taken for a wrong layer.
class Line {
 public:
  explicit Line(char kind) { text_[length_++] = kind; }

  Line& Number(uint32_t value) {
    text_[length_++] = ' ';
    int digits = 1;
    while (digits < 8 && value >> (4 * digits)) ++digits;
    return Hex(value, digits);
  }

  Line& Base64(const uint8_t* data, size_t size) {
    text_[length_++] = ' ';
    for (size_t bit = 0; bit < 8 * size; bit += 6) {
      const size_t byte = bit / 8;
      const unsigned pair = data[byte] * 256u + (byte + 1 < size ? data[byte + 1] : 0u);
      const char* const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
      text_[length_++] = letters[(pair >> (10 - bit % 8)) & 63];
    }
    return *this;
  }

  void Print() {
    const uint32_t checksum = Checksum(text_, length_);
    text_[length_++] = '*';
    Hex(checksum, 8);
    RUYI_PROBE_PRINT(text_);
  }

 private:
  Line& Hex(uint32_t value, int digits) {
    while (digits--) text_[length_++] = "0123456789abcdef"[(value >> (4 * digits)) & 15];
    return *this;
  }

  char text_[112] = "RUYI1 ";
  size_t length_ = 6;
};

// A firmware has one at a time: a kernel's `invoke` has no room for a pointer to it.
class Probe : public tflite::MicroOpResolver {
  // Releases of TFLite Micro differ in their names for these two.
  using Registration = typename std::decay<decltype(*std::declval<MicroOpResolver&>().FindOp(""))>::type;
  using Parser = decltype(std::declval<MicroOpResolver&>().GetOpDataParser(tflite::BuiltinOperator_ADD));
  using Invoke = TfLiteStatus (*)(TfLiteContext*, TfLiteNode*);

 public:
  // Given the model's bytes, it also reports whether they are those that Ruyi has.
  explicit Probe(const tflite::MicroOpResolver& resolver, const void* model = nullptr, size_t model_size = 0)
      : resolver_(resolver), model_checksum_(model ? Checksum(model, model_size) : kModelChecksum) {
    Current() = this;
  }

  const Registration* FindOp(tflite::BuiltinOperator op) const override { return Wrapped(resolver_.FindOp(op)); }
  const Registration* FindOp(const char* op) const override { return Wrapped(resolver_.FindOp(op)); }
  Parser GetOpDataParser(tflite::BuiltinOperator op) const override { return resolver_.GetOpDataParser(op); }

  // As in TFLite Micro's own classes: a virtual destructor would otherwise call the heap's.
  static void operator delete(void*) {}

 private:
  static Probe*& Current() {
    static Probe* probe;
    return probe;
  }

  template <int kSlot>
  static TfLiteStatus InvokeSlot(TfLiteContext* context, TfLiteNode* node) {
    return Current()->Run(Current()->originals_[kSlot]->invoke, context, node);
  }

  static Invoke InvokeFor(int, std::integral_constant<int, kOpKinds>) { return nullptr; }

  template <int kSlot>
  static Invoke InvokeFor(int slot, std::integral_constant<int, kSlot>) {
    return slot == kSlot ? &InvokeSlot<kSlot> : InvokeFor(slot, std::integral_constant<int, kSlot + 1>());
  }

  const Registration* Wrapped(const Registration* original) const {
    for (int slot = 0; original && slot < kOpKinds; ++slot) {
      if (!originals_[slot]) {
        originals_[slot] = original;
        copies_[slot] = *original;
        copies_[slot].invoke = InvokeFor(slot, std::integral_constant<int, 0>());
      }
      if (originals_[slot] == original) return &copies_[slot];
    }
    return original;
  }

  TfLiteStatus Run(Invoke invoke, TfLiteContext* context, TfLiteNode* node) {
    if (inside_ || run_ > RUYI_PROBE_RUN) return invoke(context, node);
    const bool prints = run_ == RUYI_PROBE_RUN;
    if (prints && !node_) {
      Line('B').Number(run_).Number(model_checksum_).Print();
      const int inputs[] = {$inputs};
      for (int tensor : inputs) Report(context, tensor, true);
    }
    inside_ = true;  // An If or a While runs other graphs, whose tensors have numbers of their own.
    const TfLiteStatus status = invoke(context, node);
    inside_ = false;
    if (prints && status != kTfLiteOk) Line('F').Number(run_).Number(node_).Print();
    for (int slot = 0; prints && status == kTfLiteOk && slot < node->outputs->size; ++slot) {
      const int outputs[] = {$outputs};
      bool is_output = false;
      for (int tensor : outputs) is_output |= tensor == node->outputs->data[slot];
      Report(context, node->outputs->data[slot], is_output);
    }
    if (status != kTfLiteOk || ++node_ == kNodes) {
      if (prints) Line('E').Number(run_).Print();
      ++run_;
      node_ = 0;
    }
    return status;
  }

  void Report(TfLiteContext* context, int index, bool at_an_end) const {
    const TfLiteEvalTensor* tensor = index < 0 ? nullptr : context->GetEvalTensor(context, index);
    size_t size = 0;
    if (!tensor || !tensor->data.data || tensor->type == kTfLiteResource) return;
    if (tflite::TfLiteEvalTensorByteLength(tensor, &size) != kTfLiteOk) return;
    Line line('T');
    line.Number(run_).Number(index).Number(size).Number(Checksum(tensor->data.data, size));
    if (tensor->type == kTfLiteFloat32) {
      const float sum = SignedSum(tensor->data.f, size / sizeof(float));
      uint32_t bits;
      std::memcpy(&bits, &sum, sizeof bits);
      line.Number(bits);
    }
    line.Print();
    const int chosen[] = {-2, RUYI_PROBE_DUMP};
    bool dump = at_an_end && size <= RUYI_PROBE_SMALL;
    for (int number : chosen) dump |= number == index || number == -1;
    for (size_t at = 0; dump && at < size; at += 48) {
      const uint8_t* bytes = static_cast<const uint8_t*>(tensor->data.data) + at;
      Line('D').Number(run_).Number(index).Number(at).Base64(bytes, size - at < 48 ? size - at : 48).Print();
    }
  }

  const tflite::MicroOpResolver& resolver_;
  const uint32_t model_checksum_;
  mutable const Registration* originals_[kOpKinds] = {};
  mutable Registration copies_[kOpKinds] = {};
  uint32_t run_ = 0;
  int node_ = 0;
  bool inside_ = false;
};

}  // namespace ruyi

#endif
