/* Receiving: sorts the incoming bytes into typed lines and frames, and answers each. */
#include "hhv_link.h"

#include "hhv_commands.h"
#include "hhv_crc32.h"
#include "hhv_frame.h"
#include "hhv_hal.h"
#include "hhv_models.h"

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Frames are copied to and from memory as little-endian."
#endif

/* Room to type every input with nine digits, within what a small board can spare. */
#define BUFFER_BYTES (HHV_MAX_INPUTS > 24 ? 400 : 64 + 14 * HHV_MAX_INPUTS)
#define CRC_BYTES 4
#define HEADER_BYTES 2 /* the sequence number and the request */
/* After this much silence an unfinished frame is dropped, so that typing works again. */
#define FRAME_TIMEOUT_MS 500

enum request { COMMAND = 'C', PREDICT = 'P', STAGE = 'S', PREDICT_STAGED = 'Q' };
enum state { IN_LINE, IN_FRAME, AFTER_ESCAPE };

static uint8_t buffer[BUFFER_BYTES + 1];
static uint16_t length;
static uint8_t state;
static bool spoilt;  /* too long, or a line with a byte that nobody types */
static uint32_t crc; /* of all but the frame's last four bytes */
static uint32_t last_byte_ms;
static float inputs[HHV_MAX_INPUTS];

static void start(uint8_t next_state)
{
    state = next_state;
    length = 0;
    crc = 0;
    spoilt = false;
}

static void append(uint8_t byte)
{
    if (length < BUFFER_BYTES) {
        buffer[length++] = byte;
    } else {
        spoilt = true;
    }
}

static bool holds(const uint8_t *bytes, uint32_t value)
{
    return memcmp(bytes, &value, sizeof value) == 0;
}

static bool stage(uint8_t first, const uint8_t *values, uint16_t size)
{
    if (size % sizeof(float) != 0 || first * sizeof(float) + size > sizeof inputs) {
        return false;
    }
    memcpy(inputs + first, values, size);
    return true;
}

#if HHV_PROTOCOL >= 2
static void answer_with_outputs(const hhv_model *model)
{
    hhv_outputs_answer answer;
    hhv_predict_outputs(model, inputs, &answer);
    hhv_frame_write(&answer.status, sizeof answer.status);
    for (uint8_t output = 0; output < model->output_count; output++) {
        hhv_frame_write(&answer.values[output], sizeof(float));
    }
    hhv_frame_write(&answer.microseconds, sizeof answer.microseconds);
    if (model->class_count) {
        hhv_frame_write(&answer.class_status, sizeof answer.class_status);
        hhv_frame_write(&answer.class_code, sizeof answer.class_code);
    }
}
#endif

/* An empty reply says that the inputs did not fit the model, or were not all staged. */
static void answer_predict(bool staged, uint8_t index, const uint8_t *body, uint16_t size)
{
    if (index < HHV_MODEL_COUNT) {
        hhv_model model;
        hhv_model_load(index, &model);
        uint16_t needed = (uint16_t)(model.input_count * sizeof(float));
        if (staged ? size != CRC_BYTES || !holds(body, hhv_crc32(0, inputs, needed))
                   : size != needed || !stage(0, body, size)) {
            return;
        }
#if HHV_PROTOCOL >= 2
        if (model.output_count) {
            answer_with_outputs(&model);
            return;
        }
#endif
    }
    hhv_answer answer;
    hhv_predict(index, inputs, &answer);
    hhv_frame_write(&answer.status, sizeof answer.status);
    hhv_frame_write(&answer.value, sizeof answer.value);
    hhv_frame_write(&answer.low, sizeof answer.low);
    hhv_frame_write(&answer.high, sizeof answer.high);
    hhv_frame_write(&answer.microseconds, sizeof answer.microseconds);
}

static void answer_frame(void)
{
    if (spoilt || length < HEADER_BYTES + CRC_BYTES || !holds(buffer + length - CRC_BYTES, crc)) {
        hhv_frame_reject();
        return;
    }
    uint8_t request = buffer[1], *body = buffer + HEADER_BYTES;
    uint16_t size = (uint16_t)(length - HEADER_BYTES - CRC_BYTES);
    hhv_frame_open(buffer[0], crc);
    if (request == COMMAND) {
        body[size] = '\0';
        hhv_run_command((char *)body, inputs);
    } else if (size > 0 && request == STAGE) {
        stage(body[0], body + 1, (uint16_t)(size - 1));
    } else if (size > 0 && (request == PREDICT || request == PREDICT_STAGED)) {
        answer_predict(request == PREDICT_STAGED, body[0], body + 1, (uint16_t)(size - 1));
    }
    hhv_frame_close();
}

#ifdef HHV_NO_CLOCK
static bool is_request(uint8_t kind)
{
    return kind == COMMAND || kind == PREDICT || kind == STAGE || kind == PREDICT_STAGED;
}
#endif

static void take_frame_byte(uint8_t byte)
{
#ifdef HHV_NO_CLOCK
    /* With no timeout, a line's end drops a frame that noise has opened and that is no request. */
    if ((byte == '\r' || byte == '\n') && length >= HEADER_BYTES && (spoilt || !is_request(buffer[1]))) {
        start(IN_LINE);
        return;
    }
#endif
    if (byte == HHV_FRAME_ESCAPE) {
        state = AFTER_ESCAPE;
        return;
    }
    append(state == AFTER_ESCAPE ? (uint8_t)(byte ^ HHV_FRAME_FLIP) : byte);
    state = IN_FRAME;
    /* Summed while the rest is still on the wire, so that the reply starts sooner. */
    if (length > CRC_BYTES) {
        crc = hhv_crc32(crc, buffer + length - CRC_BYTES - 1, 1);
    }
}

static void take_typed_byte(uint8_t byte)
{
    if (byte == '\r' || byte == '\n') {
        buffer[length] = '\0';
        if (spoilt) {
            hhv_print(HHV_TEXT("error: line too long or garbled\n"));
        } else {
            hhv_run_command((char *)buffer, inputs);
        }
        start(IN_LINE);
    } else if (byte == '\b' || byte == 0x7F) {
        if (length > 0) {
            length--;
        }
    } else if (byte >= ' ' || byte == '\t') {
        append(byte == '\t' ? (uint8_t)' ' : byte);
    } else {
        spoilt = true;
    }
}

void hhv_link_begin(void)
{
    hhv_hal_uart_begin(HHV_LINK_BAUD, HHV_UART_8N1);
    start(IN_LINE);
    hhv_print(HHV_TEXT("\nhhvkit ready; type help\n"));
}

void hhv_link_poll(void)
{
    for (int next; (next = hhv_hal_uart_read()) >= 0; last_byte_ms = hhv_hal_millis()) {
        hhv_hal_watchdog_feed();
        if (next == HHV_FRAME_START) {
            start(IN_FRAME);
        } else if (next == HHV_FRAME_END) {
            if (state != IN_LINE) {
                answer_frame();
            }
            start(IN_LINE);
        } else if (state != IN_LINE) {
            take_frame_byte((uint8_t)next);
        } else {
            take_typed_byte((uint8_t)next);
        }
    }
    if (state != IN_LINE && hhv_hal_millis() - last_byte_ms > FRAME_TIMEOUT_MS) {
        start(IN_LINE);
    }
}
