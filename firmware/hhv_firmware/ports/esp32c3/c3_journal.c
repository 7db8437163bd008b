/* The EEPROM of hhv_hal.h: a copy in RAM, and a journal of its changes in a ring of flash sectors.
 *
 * A sector holds the word ERASED_MARK and then records, each of one commit:
 *     format (1 byte)   the sector's number (3)   start (2)   size (2)   the bytes   CRC-32 of all these (4)
 * A sector's first record holds every byte, so only the newest sector is read. After a restart nothing is added to
 * that sector, because its last record may be half written and read differently another day.
 *
 * The ROM's erase would leave the chip deaf for up to 400 ms. This code runs from RAM, so it starts an erase itself and
 * carries on. The spare sector is marked once it is erased: an erase that lost power can look blank and not be.
 */
#include <string.h>

#include "c3_chip.h"
#include "hhv_crc32.h"
#include "hhv_hal.h"

/* The end of what the ROM reaches, and far above any image, so that uploading leaves it alone. */
#define JOURNAL_ADDRESS 0x1F0000u
#define SECTORS 16u
#define SECTOR_BYTES 4096u
#define WORD 4u
#define ERASED_MARK 0x4A564848u /* "HHVJ" */
#define FORMAT 0xD1u
/* Writing this much takes less time than a receive FIFO takes to fill. */
#define PIECE_BYTES 128u
/* Commits come in bursts, and one that meets an erase has to wait for it. */
#define QUIET_BEFORE_ERASE_MS 500u
#define LONGEST_ERASE_MS 1000u

#define SPI_WRITE_ENABLE BIT(30)
#define SPI_READ_STATUS BIT(27)
#define SPI_ERASE_SECTOR BIT(24)
#define FLASH_BUSY 1u
#define FLASH_PROTECTED 0x7Cu

typedef struct {
    uint32_t format_and_number;
    uint16_t start, size;
    uint8_t bytes[HHV_EEPROM_BYTES + WORD]; /* the CRC follows the last one in use */
} record;
#define HEAD_BYTES 8u

static uint8_t committed[HHV_EEPROM_BYTES], working[HHV_EEPROM_BYTES];
static record scratch;

static uint32_t last_number; /* sectors are numbered from 1, in the order that they were begun */
static uint32_t last_commit_ms;
static uint8_t current, spare;
static uint32_t used; /* of the current sector */
static enum { DIRTY, ERASING, READY } spare_state;
static bool unreadable;

static uint32_t address_of(uint8_t sector)
{
    return JOURNAL_ADDRESS + sector * SECTOR_BYTES;
}

static uint32_t length_of(uint32_t size)
{
    return HEAD_BYTES + size + WORD;
}

static uint32_t scratch_crc(uint32_t length)
{
    uint32_t crc = 0;
    for (uint32_t at = 0; at < length; at += WORD) {
        crc = hhv_crc32(crc, (const uint8_t *)&scratch + at, WORD);
    }
    return crc;
}

static void read_flash(uint32_t address, void *words, uint32_t bytes)
{
    unreadable |= rom_flash_read(address, words, bytes) != 0;
}

/* Leaves the record in `scratch`, and returns its number, or 0 if no whole record is there. */
static uint32_t read_record(uint8_t sector, uint32_t offset)
{
    if (offset + length_of(WORD) > SECTOR_BYTES) {
        return 0;
    }
    read_flash(address_of(sector) + offset, &scratch, HEAD_BYTES);
    const uint32_t size = scratch.size;
    if ((uint8_t)scratch.format_and_number != FORMAT || size % WORD || scratch.start + size > HHV_EEPROM_BYTES ||
        offset + length_of(size) > SECTOR_BYTES) {
        return 0;
    }
    read_flash(address_of(sector) + offset + HEAD_BYTES, scratch.bytes, size + WORD);
    const uint32_t crc = scratch_crc(HEAD_BYTES + size);
    return memcmp(scratch.bytes + size, &crc, WORD) == 0 ? scratch.format_and_number >> 8 : 0;
}

/* False unless it reads back. */
static bool write_flash(uint32_t address, const void *words, uint32_t bytes)
{
    for (uint32_t at = 0; at < bytes; at += PIECE_BYTES) {
        const uint32_t size = bytes - at < PIECE_BYTES ? bytes - at : PIECE_BYTES;
        const uint8_t *piece = (const uint8_t *)words + at;
        uint32_t found[PIECE_BYTES / WORD];
        c3_serial_collect();
        if (rom_flash_write(address + at, piece, size) != 0 || rom_flash_read(address + at, found, size) != 0 ||
            memcmp(found, piece, size) != 0) {
            return false;
        }
    }
    return true;
}

static void run_spi(uint32_t command)
{
    SPI1_CMD = command;
    while (SPI1_CMD != 0) {
    }
}

static uint32_t flash_status(void)
{
    SPI1_RD_STATUS = 0;
    run_spi(SPI_READ_STATUS);
    return SPI1_RD_STATUS;
}

static bool flash_is_busy(void)
{
    return flash_status() & FLASH_BUSY;
}

static void start_erase(void)
{
    run_spi(SPI_WRITE_ENABLE);
    SPI1_ADDR = address_of(spare);
    run_spi(SPI_ERASE_SECTOR);
    spare_state = ERASING;
}

/* Listens meanwhile. False if the flash stays busy. */
static bool finish_erase(void)
{
    static const uint32_t mark = ERASED_MARK;
    if (spare_state != ERASING) {
        return true;
    }
    for (const uint32_t start = hhv_hal_millis(); flash_is_busy(); c3_serial_collect()) {
        if (hhv_hal_millis() - start > LONGEST_ERASE_MS) {
            return false;
        }
        hhv_hal_watchdog_feed();
    }
    /* A sector too worn to take its mark shows that again at its first record, and is passed over then. */
    write_flash(address_of(spare), &mark, WORD);
    spare_state = READY;
    return true;
}

static void choose_next_spare(void)
{
    do {
        spare = (uint8_t)((spare + 1u) % SECTORS);
    } while (spare == current);
    uint32_t first[2];
    read_flash(address_of(spare), first, sizeof first);
    spare_state = first[0] == ERASED_MARK && first[1] == UINT32_MAX ? READY : DIRTY;
}

static bool append(uint8_t sector, uint32_t offset, uint32_t start, uint32_t size)
{
    scratch.format_and_number = last_number << 8 | FORMAT;
    scratch.start = (uint16_t)start;
    scratch.size = (uint16_t)size;
    memcpy(scratch.bytes, working + start, size);
    const uint32_t crc = scratch_crc(HEAD_BYTES + size);
    memcpy(scratch.bytes + size, &crc, WORD);
    const bool written = write_flash(address_of(sector) + offset, &scratch, length_of(size));
    used = written ? offset + length_of(size) : SECTOR_BYTES;
    return written;
}

static bool begin_sector(void)
{
    for (uint8_t tries = 1; tries < SECTORS; tries++) {
        if (spare_state == DIRTY) {
            start_erase();
        }
        if (!finish_erase()) {
            return false;
        }
        last_number++;
        const bool written = append(spare, WORD, 0, HHV_EEPROM_BYTES);
        if (written) {
            current = spare;
        }
        choose_next_spare();
        if (written) {
            return true;
        }
    }
    return false;
}

bool c3_journal_open(void)
{
    current = SECTORS - 1u;
    for (uint8_t sector = 0; sector < SECTORS; sector++) {
        const uint32_t number = read_record(sector, WORD);
        if (number > last_number) {
            last_number = number;
            current = sector;
        }
    }
    memset(committed, 0xFF, sizeof committed);
    for (uint32_t offset = WORD; last_number && read_record(current, offset) == last_number;) {
        memcpy(committed + scratch.start, scratch.bytes, scratch.size);
        offset += length_of(scratch.size);
    }
    memcpy(working, committed, sizeof working);
    used = SECTOR_BYTES;
    spare = current;
    choose_next_spare();
    /* Some flash chips leave the factory write-protected. Unlocking is itself a write, so it is not done idly. */
    if (flash_status() & FLASH_PROTECTED) {
        rom_flash_unlock();
    }
    return !unreadable;
}

void c3_journal_tend(void)
{
    if (unreadable) {
        return;
    }
    if (spare_state == DIRTY && hhv_hal_millis() - last_commit_ms > QUIET_BEFORE_ERASE_MS) {
        start_erase();
    } else if (spare_state == ERASING && !flash_is_busy()) {
        finish_erase();
    }
}

uint8_t hhv_hal_eeprom_read(uint16_t address)
{
    return working[address];
}

void hhv_hal_eeprom_write(uint16_t address, uint8_t value)
{
    working[address] = value;
}

static bool word_changed(uint32_t start)
{
    return memcmp(working + start, committed + start, WORD) != 0;
}

void hhv_hal_eeprom_commit(void)
{
    uint32_t start = 0, end = HHV_EEPROM_BYTES;
    while (start < end && !word_changed(start)) {
        start += WORD;
    }
    if (start == end) {
        return;
    }
    while (!word_changed(end - WORD)) {
        end -= WORD;
    }
    const bool fits = used + length_of(end - start) <= SECTOR_BYTES;
    if (!unreadable && finish_erase() && ((fits && append(current, used, start, end - start)) || begin_sector())) {
        memcpy(committed, working, sizeof committed);
    } else {
        /* So that reading back shows that the write was lost. */
        memcpy(working, committed, sizeof working);
    }
    last_commit_ms = hhv_hal_millis();
}
