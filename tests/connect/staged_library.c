int staged_answer(void) { return 42; }
