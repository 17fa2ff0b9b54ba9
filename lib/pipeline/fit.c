#include "lib/pipeline/fit.h"

#include "lib/base/size.h"
#include "lib/pipeline/rows.h"

static bool allocate_fitted(const struct op_call *call, struct fit fit, const struct column *input,
                            struct column *output, struct error *err) {
    size_t *offsets = op_allocate_offsets(call, output, err);
    if (!offsets)
        return false;
    for (size_t row = 0; row < call->rows; row++)
        offsets[row + 1] = offsets[row] + (fit.pads ? fit.length : size_min(column_row_size(input, row), fit.length));
    if (fit.pads || input->lengths) {
        size_t *lengths = rows_allocate_lengths(call, output, err);
        if (!lengths)
            return false;
        for (size_t row = 0; row < call->rows; row++)
            lengths[row] = size_min(column_length(input, row), fit.length);
    }
    return (!fit.pads || op_charge(call, size_mul(offsets[call->rows], output->width), err)) &&
           op_allocate(call, output, offsets[call->rows], err);
}

bool rows_fit(const struct op_call *call, struct fit fit, const struct column *input, const struct column *pad_values,
              struct column *output, struct error *err) {
    if (!allocate_fitted(call, fit, input, output, err))
        return false;
    size_t cut_rows = 0;
    for (size_t row = 0; row < call->rows; row++) {
        size_t size = column_row_size(input, row);
        size_t kept = size_min(size, fit.length);
        size_t at = output->offsets[row];
        items_copy(output, at, input, input->offsets[row], kept);
        cut_rows += column_length(input, row) > kept;
        if (fit.sticky_end && size > kept && kept > 0)
            items_copy(output, at + kept - 1, input, input->offsets[row + 1] - 1, 1);
        if (!fit.pads || kept == fit.length)
            continue;
        if (pad_values && column_row_size(pad_values, row) == 0)
            return fail_row(call, row, err, ERROR_INVALID_INPUT, "pad_key holds no value to pad with");
        if (!pad_values)
            items_fill(output, at + kept, output->pad, fit.length - kept);
        for (size_t i = kept; pad_values && i < fit.length; i++)
            items_copy(output, at + i, pad_values, column_start(pad_values, row), 1);
    }
    /* Columns that belong together are cut at the same rows, which count once. */
    call->run->counts.truncated_rows = size_max(call->run->counts.truncated_rows, cut_rows);
    return true;
}

bool run_fit(const struct op_call *call, struct error *err) {
    const struct fit *fit = call->config;
    return rows_fit(call, *fit, call->inputs[0], call->input_count > 1 ? call->inputs[1] : NULL, call->outputs[0], err);
}
