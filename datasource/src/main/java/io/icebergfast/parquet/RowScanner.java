package io.icebergfast.parquet;

/** Runs ahead through a page's repetition levels, so that a piece can end where a row does. */
final class RowScanner {
  private final RunLength levels;
  private final int[] window = new int[256];
  private int unread;
  private int at;
  private int end;
  private int rowsPassed;

  RowScanner(RunLength levels, int entryCount) {
    this.levels = levels;
    this.unread = entryCount;
  }

  /** Moves to the start of a row of the page, or to its end, and returns the entries passed. */
  int advanceTo(int row) {
    int passed = 0;
    while (at < end || refill()) {
      if (window[at] == 0) {
        if (rowsPassed == row) {
          break;
        }
        rowsPassed++;
      }
      at++;
      passed++;
    }
    return passed;
  }

  private boolean refill() {
    at = 0;
    end = Math.min(window.length, unread);
    unread -= end;
    levels.read(window, end);
    return end > 0;
  }
}
