/* Feeds the Modbus application frames and silences, and checks what a PLC relies on after each.
 *
 * The input is a run of [flags][length][bytes]. The flags can add the unit's address and a right CRC, and
 * give the frame the form of a function 16, so that most inputs get past the framing. */
#include <assert.h>
#include <string.h>

#include "bench_hal.h"
#include "hhv_models.h"
#include "modbus_map.h"
#include "modbus_rtu.h"
#include "modbus_settings.h"

enum { ADDRESSED = 1, CHECKED = 2, WRITE_FORM = 4, NO_SILENCE = 8 };
enum { LONG_WAIT = 16, RESET = 32, ECHO = 64, WORN = 128 };

static uint16_t crc_of(const uint8_t *bytes, size_t count)
{
    unsigned crc = 0xFFFF;
    for (size_t bit = 0; bit < 8 * count; bit++) {
        crc = (crc ^ bytes[bit / 8] >> bit % 8) & 1 ? crc >> 1 ^ 0xA001 : crc >> 1;
    }
    return (uint16_t)crc;
}

static void read_result(uint16_t result[INPUT_PROCESS_END])
{
    for (uint16_t address = 0; address < INPUT_PROCESS_END; address++) {
        assert(registers_read_input(address, &result[address]));
    }
    result[INPUT_AGE] = result[INPUT_AGE + 1] = result[INPUT_MOISTURE_AGE] = result[INPUT_MOISTURE_AGE + 1] = 0;
}

static bool reads_nan(const uint16_t *pair)
{
    const unsigned both = pair[0] | pair[1];
    return (pair[0] == 0 || pair[1] == 0) && (both == 0x7FC0 || both == 0xC07F);
}

static void check_result(const uint16_t *result)
{
    const bool is_valid = result[INPUT_STATUS] >= MAP_STATUS_OFFSET;
    assert(result[INPUT_STATUS] != 0 && is_valid != reads_nan(result + INPUT_HHV));
    assert((result[INPUT_FEED_STATUS] >= MAP_STATUS_OFFSET) != reads_nan(result + INPUT_FEED_RATE));
    for (int address = INPUT_LOW; address <= INPUT_FEED_RATE; address += 2) {
        assert(is_valid || reads_nan(result + address));
    }
}

static size_t build_frame(uint8_t *frame, uint8_t flags, const uint8_t *bytes, size_t count)
{
    size_t length = 0;
    if (flags & ADDRESSED) {
        frame[length++] = (uint8_t)setting(HOLDING_UNIT);
    }
    if (flags & WRITE_FORM && count >= 3) {
        const uint8_t registers = (uint8_t)((count - 1) / 2);
        const uint8_t head[] = {16, 0, *bytes++, 0, registers, (uint8_t)(2 * registers)};
        memcpy(frame + length, head, sizeof head);
        length += sizeof head;
        count = 2u * registers;
    }
    memcpy(frame + length, bytes, count);
    length += count;
    if (flags & CHECKED) {
        const uint16_t crc = crc_of(frame, length);
        frame[length++] = (uint8_t)crc;
        frame[length++] = (uint8_t)(crc >> 8);
    }
    return length;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bench_new();
    bool is_whole = true;
    while (size >= 2) {
        const uint8_t flags = data[0];
        const size_t count = data[1] < size - 2 ? data[1] : size - 2;
        uint8_t frame[300] = {0};
        const size_t strays = flags & CHECKED && flags & ECHO ? count % 3 : 0;
        const size_t length = strays + build_frame(frame + strays, flags, data + 2, count) + strays % 2;
        data += 2 + count;
        size -= 2 + count;
        bench_queue(frame, length, 0);
        if (flags & NO_SILENCE) {
            is_whole = false;
            continue;
        }

        uint16_t before[INPUT_PROCESS_END], after[INPUT_PROCESS_END];
        read_result(before);
        const uint16_t unit = setting(HOLDING_UNIT);
        bench.echoes = flags & ECHO;
        bench.eeprom_is_worn = flags & WORN;
        bench.sent_count = 0;
        bench_run(0);
        read_result(after);
        check_result(after);
        /* Zeros in front of a request are the bus's, and the last of them may be the broadcast address. */
        size_t zeros = 0;
        while (zeros < length && frame[zeros] == 0) {
            zeros++;
        }
        const size_t start = zeros && crc_of(frame + zeros, length - zeros) != 0 ? zeros - 1 : zeros;
        const uint8_t *const request = frame + start;
        const bool is_checked = crc_of(request, length - start) == 0;
        if (bench.sent_count) {
            assert(bench.sent_count >= 5 && bench.sent_count <= RTU_MAX_FRAME);
            assert(bench.sent[0] == unit && crc_of(bench.sent, bench.sent_count) == 0);
            assert(!is_whole || (request[0] == unit && is_checked));
        }
        /* Reads, damaged frames and verification leave the result alone, though it may go stale. */
        const bool writes = (request[1] == 6 || request[1] == 16) && is_checked;
        if (is_whole && (!writes || (request[2] << 8 | request[3]) >= HOLDING_CHECK_TAG)) {
            assert(after[INPUT_STATUS] == MAP_STATUS_OFFSET + HHV_STALE ||
                   after[INPUT_FEED_STATUS] == MAP_STATUS_OFFSET + HHV_STALE ||
                   !memcmp(before, after, sizeof before));
        }
        is_whole = true;
        if (flags & LONG_WAIT) {
            bench_skip(UINT64_C(1) << count % 33);
        }
        if (flags & RESET) {
            bench_reset();
        }
    }
    return 0;
}
