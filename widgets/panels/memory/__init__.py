"""The Memory panel: TFLite Micro's arena, by offset and lifetime."""
