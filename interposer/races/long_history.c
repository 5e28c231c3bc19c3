/* `riffle cc --races` links this where the compiler's detector takes a history_size above 7. */
__attribute__((visibility("hidden"))) const char riffle_races_long_history = 1;
