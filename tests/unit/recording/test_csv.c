#include "base/rng.h"
#include "reading.h"
#include "store/recording/csv.h"
#include "store/recording/read.h"
#include "unit/testing.h"

static const char CLEAN[] = "B,r,status,time_ms\n1024,0.5,ok,1234.5\n16,2,compile_failed,\n";
static const char CLEAN_READING[] = "B=1024 r=0.5 ok 1234.5\nB=16 r=2 compile_failed\n";

static void what_spreadsheets_save_reads_as_the_clean_file(void **state)
{
    (void)state;
    static const char *const FORMS[] = {
        CLEAN,
        "\xef\xbb\xbf"
        "B,r,status,time_ms\r\n1024,0.5,ok,1234.5\r\n16,2,compile_failed,\r\n\x1a",
        "B,r,status,time_ms\r1024,0.5,ok,1234.5\r16,2,compile_failed",
        "B;r;status;time_ms\n1024;0,5;ok;1234,5\n16;2;compile_failed;\n",
        "sep=;\nB;r;status;time_ms\n1.024;0,50;ok;1.234,50\n16;2,00;compile_failed;\n",
        "B;r;status;time_ms\n1\u202f024;0,5;ok;1\xc2\xa0"
        "234,5\n16;2;compile_failed;#N/A\n",
        "B;r;status;time_ms\n1'024;0.5;ok;1'234.5\n16;2;compile_failed;\n",
        "B\tr\tstatus\ttime_ms\n1024\t0.5\tok\t1.2345E+03\n16\t2\tcompile_failed\t\n",
        "\"B\",\"r\",\"status\",\"time_ms\"\n\"1,024\",.5,\"ok\",\"1,234.50\"\n16,2,compile_failed,"
        "-\n",
        "B,r,status,time_ms\n1024,\"0,5\",ok,\"1234,5\"\n16,2,compile_failed,\n",
        "My "
        "\"run,,,\n,,,\n,B,r,status,time_ms,,\n,1024,0.5,ok,1234.5,,\n,,,\n\n,16,2,compile_"
        "failed\n",
        ",B,r,status,time_ms\n0,1024.0,0.5,ok,1234.5\n1,16.0,2.0,compile_failed,inf\n",
        " B , r , Status , Time (ms) \n '1024 , =\"0.5\" , OK , 1234.5\n16,2,Compile failed,\n",
        "time_ms,status,B,r\n1234.5,ok,1024,0.5\ntime_ms,status,B,r\n,compile_failed,16,2\n",
    };
    for (size_t k = 0; k < COUNT_OF(FORMS); k++)
        assert_reads_as(FORMS[k], CLEAN_READING);
}

static void assert_bytes_read_as(struct strbuf *bytes, const char *part)
{
    char *described = reading_describe(bytes->data, bytes->length);
    assert_contains(described, part);
    free(described);
    strbuf_release(bytes);
}

static void utf16_is_read(void **state)
{
    (void)state;
    struct strbuf bytes = {0};
    strbuf_puts(&bytes, "\xff\xfe");
    for (const char *at = CLEAN; *at; at++)
        strbuf_add(&bytes, (char[]){*at, 0}, 2);
    assert_bytes_read_as(&bytes, CLEAN_READING);
}

static void every_gzip_member_is_read(void **state)
{
    (void)state;
    struct strbuf bytes = {0};
    reading_gzip(CLEAN, &bytes);
    reading_gzip("8,1,ok,3\n", &bytes);
    assert_bytes_read_as(&bytes, "compile_failed\nB=8 r=1 ok 3\n");
}

static void gzip_that_is_cut_damaged_or_huge_is_refused(void **state)
{
    (void)state;
    struct strbuf bytes = {0}, huge = {0};
    reading_gzip(CLEAN, &bytes);
    strbuf_set_length(&bytes, bytes.length - 12);
    assert_bytes_read_as(&bytes, "error: the gzip data is cut off");
    reading_gzip(CLEAN, &bytes);
    bytes.data[bytes.length - 6] ^= 1;
    assert_bytes_read_as(&bytes, "error: the gzip data is damaged");
    strbuf_printf(&huge, "%*s", 2 << 20, "");
    reading_gzip(huge.data, &bytes);
    strbuf_release(&huge);
    assert_bytes_read_as(&bytes, "error: it expands to more than the limit of 1 MiB");
}

static void a_fault_is_named_with_its_line(void **state)
{
    (void)state;
    static const char *const FAULTS[][2] = {
        {"", "it is empty"},
        {"A,status,time_ms\n", "it holds no results"},
        {"just words\n", "neither JSON nor CSV"},
        {"PK\3\4", "save the sheet as CSV"},
        {"A,time_ms\n1,2\n", "line 1: there is no column 'status'"},
        {"A,status,time_us\n1,ok,2\n", "line 1: there is no column 'time_ms'; is it 'time_us'?"},
        {"A,A,status,time_ms\n1,1,ok,2\n", "line 1: there are two columns for 'A'"},
        {"A,status,time_ms\n1,ok,2\n2,crashd,\n", "line 3: 'crashd' is not a status; did you mean"},
        {"A,status,time_ms\n\"a\nb\",ok,2\nTotal,,2\n", "line 4: the status is empty"},
        {"A,status,time_ms\n1,ok,\n", "line 2: the result passed, but has no time"},
        {"A,status,time_ms\n1,ok,2 ms\n", "line 2: time_ms is '2 ms', which is not a number"},
        {"A,status,time_ms\n1,ok,1e999\n", "line 2: time_ms is '1e999'"},
        {"A,status,time_ms\n1,ok,0.00\n", "line 2: the time is 0 ms"},
        {"A,status,time_ms\n1,ok,-1\n", "line 2: the time is -1 ms"},
        {"A,status,time_ms\n1,ok,2,5\n", "line 2: '5' is in column 4, which has no name"},
        {"A,status,time_ms\n1,ok,2\n,ok,3\n", "line 3: the parameter 'A' has no value"},
        {"A,status,time_ms\n#REF!,ok,2\n", "line 2: the parameter 'A' is '#REF!'"},
        {"A,status,time_ms\n\"1,ok,2\n", "line 2: a quote is never closed"},
        {"A,status,time_ms\n\"1\"2,ok,2\n", "line 2: a cell goes on after its closing quote"},
        {"A,status,time_ms\ncaf\xe9,ok,2\n", "line 2: this is not valid UTF-8"},
        {"A;status;time_ms\n1;ok;2.5\n2;ok;2,5\n", "line 3: '2,5' has a decimal comma, but '2.5'"},
        {"A,status,time_ms\n1,ok,\"1,234\"\n", "line 2: '1,234' could be a fraction or thousands"},
        {"A;status;time_ms\n1;ok;1.234\n", "line 2: '1.234' could be a fraction or thousands"},
    };
    for (size_t k = 0; k < COUNT_OF(FAULTS); k++)
        assert_refused(FAULTS[k][0], FAULTS[k][1]);
}

static void other_cells_settle_an_ambiguous_number(void **state)
{
    (void)state;
    assert_reads_as("A;status;time_ms\n1;ok;1.234\n2;ok;0.5\n", "A=1 ok 1.234\nA=2 ok 0.5\n");
    assert_reads_as("A;status;time_ms\n1;ok;1.234\n2;ok;0,5\n", "A=1 ok 1234\nA=2 ok 0.5\n");
    assert_reads_as("A;status;time_ms\n1;ok;1,234\n", "A=1 ok 1.234\n");
    assert_reads_as("A,status,time_ms\n1,ok,1.234\n", "A=1 ok 1.234\n");
}

static void numbers_are_rounded_as_strtod_rounds_them(void **state)
{
    (void)state;
    struct rng rng = {1};
    for (int round = 0; round < 20000; round++) {
        char text[24] = "";
        size_t length = 2 + rng_below(&rng, 20);
        for (size_t k = 0; k < length; k++)
            text[k] = (char)('0' + rng_below(&rng, 10));
        text[rng_below(&rng, length)] = '.';
        struct value number;
        require(csv_number(text, '.', &number) && number.real == strtod(text, NULL), "%s", text);
    }
}

static void values_keep_their_kinds(void **state)
{
    (void)state;
    assert_reads_as("a b,T,P,N,status,time_ms\nx y,TRUE,\"16,8\",-9007199254740993,ok,2\n",
                    "a b='x y' T=True P='16,8' N=-9007199254740993 ok 2\n");
    assert_reads_as("A,status,time_ms\n16,ok,2\n3z,ok,2\n",
                    "A=16 ok 2\nA='3z' ok 2\n"
                    "! line 3: '3z' is read as text, though other values of 'A' are numbers\n");
}

static void axes_ascend_with_texts_last(void **state)
{
    (void)state;
    static const char TEXT[] =
        "A,status,time_ms\nb,ok,1\n100,ok,1\n2.5,ok,1\na,ok,1\n9,ok,1\n9.0,ok,1\n";
    struct recording_file file = {0};
    struct strbuf values = {0};
    struct error error;
    assert_succeeds(recording_parse(TEXT, strlen(TEXT), 0, &file, &error), error);
    const struct axis *axis = file.recordings[0]->axes;
    for (size_t k = 0; k < axis->count; k++) {
        value_print(&values, axis->values[k]);
        strbuf_putc(&values, ' ');
    }
    assert_string_equal(strbuf_text(&values), "2.5 9 100 a b ");
    strbuf_release(&values);
    recording_file_release(&file);
}

static void a_column_after_the_time_is_a_metric_unless_it_tells_rows_apart(void **state)
{
    (void)state;
    assert_reads_as("A,status,time_ms,rate\n1,ok,2,0.5\n2,crashed,,\n",
                    "A=1 ok 2 {\"rate\":0.5}\nA=2 crashed\n");
    assert_reads_as("A,status,time_ms,w\n1,ok,2,0.5\n1,ok,3,1.5\n",
                    "A=1 w=0.5 ok 2\nA=1 w=1.5 ok 3\n");
    assert_reads_as("A,status,time_ms,unroll\n1,ok,2,4\n", "A=1 unroll=4 ok 2\n");
}

static void a_metric_stays_one_when_a_configuration_repeats(void **state)
{
    (void)state;
    struct strbuf bytes = {0};
    strbuf_puts(&bytes, "A,status,time_ms,rate\n");
    for (int k = 0; k < 10; k++)
        strbuf_printf(&bytes, "%d,ok,1,%d.5\n", k % 9, k);
    assert_bytes_read_as(&bytes, "A=0 ok 1 {\"rate\":9.5}\n");
}

static void an_export_is_split_by_device_and_keeps_its_metrics(void **state)
{
    (void)state;
    assert_reads_as("A,B,n,rate,registers,backend,device,status,time_ms,measurement_id\n"
                    "1,,8,0.5,12,cuda,X,ok,2,1\n"
                    "1,4,8,7,20,cuda,Y,ok,3,2\n"
                    "2,,8,,,cuda,X,crashed,,3\n",
                    "[|X|{}]\nA=1 n=8 ok 2 {\"rate\":0.5,\"registers\":12}\nA=2 n=8 crashed\n"
                    "[|Y|{}]\nA=1 B=4 n=8 rate=7 ok 3 {\"registers\":20}\n");
    assert_reads_as("A,backend,device,status,time_ms\n1,cuda,X,ok,2\n1,opencl,X,ok,3\n",
                    "[|X (cuda)|{}]\nA=1 ok 2\n[|X (opencl)|{}]\nA=1 ok 3\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_spreadsheets_save_reads_as_the_clean_file),
        cmocka_unit_test(utf16_is_read),
        cmocka_unit_test(every_gzip_member_is_read),
        cmocka_unit_test(gzip_that_is_cut_damaged_or_huge_is_refused),
        cmocka_unit_test(a_fault_is_named_with_its_line),
        cmocka_unit_test(other_cells_settle_an_ambiguous_number),
        cmocka_unit_test(numbers_are_rounded_as_strtod_rounds_them),
        cmocka_unit_test(values_keep_their_kinds),
        cmocka_unit_test(axes_ascend_with_texts_last),
        cmocka_unit_test(a_column_after_the_time_is_a_metric_unless_it_tells_rows_apart),
        cmocka_unit_test(a_metric_stays_one_when_a_configuration_repeats),
        cmocka_unit_test(an_export_is_split_by_device_and_keeps_its_metrics),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
