/* Status codes. Zero is fine, a positive code comes with an estimate, and a negative one with NaN.
 * A test holds this table to hhv_codegen.status. */
#ifndef HHV_STATUS_H
#define HHV_STATUS_H

enum hhv_status {
    HHV_OK = 0,
    HHV_OUTSIDE_TRAINING = 1,
    HHV_TOO_CLOSE = 2,
    HHV_MISSING_INPUT = -1,
    HHV_OUT_OF_RANGE = -2,
    HHV_INCONSISTENT = -3,
    HHV_NO_SUCH_MODEL = -4,
    HHV_SELF_TEST_FAILED = -5,
    HHV_STALE = -6,
    HHV_NO_RESULT = -7
};

/* From the highest code down. */
#define HHV_STATUS_LABELS                                               \
    "too_close\0"                                                       \
    "outside_training\0ok\0missing_input\0out_of_range\0inconsistent\0" \
    "no_such_model\0self_test_failed\0stale\0no_result"

#endif
