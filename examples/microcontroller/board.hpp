// All that the example needs of a board. board.S has the rest.
#pragma once

extern "C" {

/// The program, which is called once the processor is ready.
void board_run();

void board_print(const char* text);
}
