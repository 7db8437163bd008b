#include "hhv_commands.h"

#include "hhv_decimal.h"
#include "hhv_float.h"
#include "hhv_link.h"
#include "hhv_models.h"

#define QUOTED(token) #token
#define AS_TEXT(macro) QUOTED(macro)

char *hhv_next_word(char **line)
{
    char *word = *line;
    while (*word == ' ') {
        word++;
    }
    char *end = word;
    while (*end != '\0' && *end != ' ') {
        end++;
    }
    *line = *end ? end + 1 : end;
    /* "70, 5" is two numbers. "70,5" stays one word and is refused, as it may have a decimal comma. */
    if (end > word + 1 && end[-1] == ',') {
        end--;
    }
    *end = '\0';
    return word;
}

uint8_t hhv_find_model(const char *name)
{
    uint8_t index = 0;
    for (; index < HHV_MODEL_COUNT; index++) {
        hhv_model model;
        hhv_model_load(index, &model);
        if (hhv_text_equals(name, model.name)) {
            break;
        }
    }
    return index;
}

static void print_after(hhv_text lead, hhv_text text)
{
    hhv_print(lead);
    hhv_print(text);
}

static void print_word(hhv_text word)
{
    if (hhv_flash_byte(word) != '\0') {
        hhv_print_char(' ');
        hhv_print(word);
    }
}

static void print_bits(hhv_text lead, uint32_t bits)
{
    hhv_print(lead);
    for (uint8_t byte = 4; byte--;) {
        hhv_print_hex((const uint8_t *)&bits + byte, 1);
    }
}

static void print_model_names(void)
{
    hhv_print(HHV_TEXT("models:"));
    for (uint8_t index = 0; index < HHV_MODEL_COUNT; index++) {
        hhv_model model;
        hhv_model_load(index, &model);
        print_word(model.name);
    }
    hhv_print_end();
}

static void print_info(void)
{
    hhv_print(HHV_TEXT("hhvkit: " HHV_RELEASE "\nprotocol: " AS_TEXT(HHV_PROTOCOL) "\nboard: " HHV_BOARD
                       "\napp: " HHV_APP "\nself-test: "));
    hhv_print(hhv_models_sound() ? HHV_TEXT("passed\n") : HHV_TEXT("failed\n"));
#ifdef HHV_NO_CLOCK
    hhv_print(HHV_TEXT("clock: none\n"));
#endif
    print_model_names();
}

/* How an answer ends. */
static void print_verdict(const int8_t *status, const uint32_t *microseconds)
{
    hhv_print(HHV_TEXT(", "));
    hhv_print_status(*status);
#ifdef HHV_NO_CLOCK
    (void)microseconds;
    hhv_print_end();
#else
    hhv_print(HHV_TEXT(", "));
    hhv_print_unsigned(*microseconds);
    hhv_print(HHV_TEXT(" us\n"));
#endif
}

static void print_refusal(int8_t status)
{
    hhv_print(HHV_TEXT("error: "));
    hhv_print_status(status);
    hhv_print_end();
}

#if HHV_PROTOCOL >= 2
static void print_outputs_and_classes(const hhv_model *model)
{
    for (uint8_t position = 0; position < model->output_count; position++) {
        hhv_output output;
        hhv_flash_copy(&output, &model->outputs[position], sizeof output);
        print_after(HHV_TEXT("\noutput: "), output.name);
        print_after(HHV_TEXT(" ["), output.unit);
        hhv_print_char(']');
    }
    for (uint8_t position = 0; position < model->class_count; position++) {
        hhv_class each;
        hhv_flash_copy(&each, &model->classes[position], sizeof each);
        hhv_print(each.code < 0 ? HHV_TEXT("\nclass: -") : HHV_TEXT("\nclass: "));
        hhv_print_unsigned((uint32_t)(each.code < 0 ? -each.code : each.code));
        print_word(each.name);
    }
}

static void predict_outputs(const hhv_model *model, const float *x)
{
    hhv_outputs_answer answer;
    hhv_predict_outputs(model, x, &answer);
    if (answer.status < HHV_OK) {
        print_refusal(answer.status);
        return;
    }
    for (uint8_t position = 0; position < model->class_count; position++) {
        hhv_class each;
        hhv_flash_copy(&each, &model->classes[position], sizeof each);
        if (each.code == answer.class_code) {
            print_after(HHV_TEXT("class "), each.name);
        }
    }
    for (uint8_t position = 0; position < model->output_count; position++) {
        hhv_output output;
        hhv_flash_copy(&output, &model->outputs[position], sizeof output);
        if (position || model->class_count) {
            hhv_print(HHV_TEXT(", "));
        }
        hhv_print(output.name);
        hhv_print(HHV_TEXT(" = "));
        hhv_print_float(answer.values[position], output.decimals);
        print_word(output.unit);
    }
    print_verdict(&answer.class_status, &answer.microseconds);
}
#endif

static void print_model(uint8_t index, const hhv_model *model)
{
    print_after(HHV_TEXT("name: "), model->name);
    hhv_print(HHV_TEXT("\nid: "));
    hhv_print_hex(model->id, sizeof model->id);
    print_bits(HHV_TEXT("\nprogram: "), model->program_id);
    print_after(HHV_TEXT("\noptions: "), model->recipe);
    print_after(HHV_TEXT("\nunit: "), model->unit);
    print_after(HHV_TEXT("\nbasis: "), model->basis);
    hhv_print(HHV_TEXT("\nbound: "));
    hhv_print_float(model->max_error, (uint8_t)(model->decimals + 2));
    hhv_print(model->proven ? HHV_TEXT(" proven") : HHV_TEXT(" measured"));
    print_bits(HHV_TEXT(" 0x"), hhv_float_bits(model->max_error));
    for (uint8_t position = 0; position < model->input_count; position++) {
        hhv_input input;
        hhv_input_load(model, position, &input);
        print_after(HHV_TEXT("\ninput: "), input.name);
        print_after(HHV_TEXT(" ["), input.unit);
        hhv_print_char(']');
    }
#if HHV_PROTOCOL >= 2
    print_outputs_and_classes(model);
#endif
    hhv_print_end();
    hhv_app_describe(index);
}

static void print_answer(const hhv_model *model, const hhv_answer *answer)
{
    if (answer->status < HHV_OK) {
        print_refusal(answer->status);
        return;
    }
    hhv_print_float(answer->value, model->decimals);
    print_word(model->unit);
    print_word(model->basis);
    if (!hhv_is_nan(answer->low)) {
        hhv_print(HHV_TEXT(", from "));
        hhv_print_float(answer->low, model->decimals);
        hhv_print(HHV_TEXT(" to "));
        hhv_print_float(answer->high, model->decimals);
    }
    print_verdict(&answer->status, &answer->microseconds);
}

static void print_usage(const hhv_model *model)
{
    print_after(HHV_TEXT("error: type predict "), model->name);
    for (uint8_t position = 0; position < model->input_count; position++) {
        hhv_input input;
        hhv_input_load(model, position, &input);
        print_word(input.name);
    }
    hhv_print_end();
}

static void predict(uint8_t index, const hhv_model *model, char *word, char *rest, float *x)
{
    uint8_t count = 0;
    for (; *word && count < model->input_count; word = hhv_next_word(&rest)) {
        if (!hhv_parse_float(word, &x[count++])) {
            hhv_print(HHV_TEXT("error: not a number like 12.5: "));
            hhv_print_ram(word);
            hhv_print_end();
            return;
        }
    }
    if (*word || count < model->input_count) {
        print_usage(model);
        return;
    }
#if HHV_PROTOCOL >= 2
    if (model->output_count) {
        predict_outputs(model, x);
        return;
    }
#endif
    hhv_answer answer;
    hhv_predict(index, x, &answer);
    print_answer(model, &answer);
}

/* `model` and `predict`. The name may be left out where there is only one model. */
static void run_on_model(bool predicting, char *rest, float *x)
{
    char *word = hhv_next_word(&rest);
    uint8_t index = hhv_find_model(word);
    if (index < HHV_MODEL_COUNT) {
        word = hhv_next_word(&rest);
    } else if (HHV_MODEL_COUNT == 1 && (predicting || *word == '\0')) {
        index = 0;
    } else {
        hhv_print(HHV_TEXT("error: name one of the "));
        print_model_names();
        return;
    }
    hhv_model model;
    hhv_model_load(index, &model);
    if (predicting) {
        predict(index, &model, word, rest, x);
    } else {
        print_model(index, &model);
    }
}

void hhv_run_command(char *line, float *x)
{
    char *command = hhv_next_word(&line);
    for (char *letter = command; *letter; letter++) {
        if (*letter >= 'A' && *letter <= 'Z') {
            *letter = (char)(*letter | 0x20);
        }
    }
    bool predicting = hhv_text_equals(command, HHV_TEXT("predict"));
    if (predicting || hhv_text_equals(command, HHV_TEXT("model"))) {
        run_on_model(predicting, line, x);
    } else if (hhv_text_equals(command, HHV_TEXT("info"))) {
        print_info();
    } else if (hhv_text_equals(command, HHV_TEXT("help"))) {
        hhv_print(HHV_TEXT("info\nmodel NAME\npredict NAME VALUE VALUE ...\n"));
        hhv_app_command(command, line);
    } else if (*command && !hhv_app_command(command, line)) {
        hhv_print(HHV_TEXT("error: no such command; type help\n"));
    }
}
