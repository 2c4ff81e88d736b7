package io.icebergfast.extensions.rules;

import io.icebergfast.vector.OrderedValues;
import java.time.Instant;
import java.time.LocalDate;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.ArrayList;
import java.util.List;

/** Where calendars and time zones could upset the order of times. */
final class TimeZones {
  private static final long YEAR_1 = LocalDate.of(1, 1, 3).toEpochDay();
  // Before it, the legacy formatter has another calendar and other offsets.
  private static final long YEAR_1901 = LocalDate.of(1901, 1, 1).toEpochDay();
  private static final long YEAR_9999 = LocalDate.of(9999, 12, 29).toEpochDay();
  // Clocks have never been set back or forward by more than a day.
  private static final long REACH = 2 * OrderedValues.MICROS_PER_DAY;

  private TimeZones() {}

  /**
   * Whether days lie where no arithmetic overflows and, if they are {@code formatted}, years have
   * four digits.
   */
  static boolean isPlain(long firstDay, long lastDay, boolean formatted) {
    return firstDay >= (formatted ? YEAR_1901 : YEAR_1) && lastDay <= YEAR_9999;
  }

  /**
   * The changes of offset within a range that are near enough to an end to carry local time past
   * it.
   */
  static List<Long> changesNearEnds(ZoneRules zone, long from, long to) {
    List<Long> changes = new ArrayList<>();
    collect(zone, from, Math.min(to, from + REACH), changes);
    collect(zone, Math.max(from + REACH, to - REACH), to, changes);
    return changes;
  }

  private static void collect(ZoneRules zone, long after, long until, List<Long> changes) {
    ZoneOffsetTransition next =
        zone.nextTransition(Instant.ofEpochSecond(Math.floorDiv(after, 1_000_000)));
    for (;
        next != null && next.toEpochSecond() * 1_000_000 <= until;
        next = zone.nextTransition(next.getInstant())) {
      changes.add(next.toEpochSecond() * 1_000_000);
    }
  }
}
