/* As much of Unity as a suite uses, to verify one where Unity is not installed. */
#include <math.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>

void setUp(void);
void tearDown(void);

static struct { int CurrentTestFailed, failures; const char *name; jmp_buf way_out; } Unity;

static __attribute__((unused)) void UnityFail(const char *message, unsigned line)
{
    printf("suite:%u:%s:FAIL:%s\n", line, Unity.name, message ? message : "");
    Unity.CurrentTestFailed = 1;
    longjmp(Unity.way_out, 1);
}

static __attribute__((unused)) void UnityRun(void (*UnityTest)(void), const char *UnityName)
{
    Unity.name = UnityName;
    Unity.CurrentTestFailed = 0;
    if (setjmp(Unity.way_out) == 0) {
        setUp();
        UnityTest();
    }
    tearDown();
    if (!Unity.CurrentTestFailed)
        printf("suite:0:%s:PASS\n", UnityName);
    Unity.failures += Unity.CurrentTestFailed;
    fflush(stdout);
}

#define UNITY_BEGIN() (void)0
#define UNITY_END() (Unity.failures != 0)
#define RUN_TEST(test) UnityRun(test, #test)
#define TEST_PASS() longjmp(Unity.way_out, 1)
#define TEST_FAIL_MESSAGE(message) UnityFail(message, __LINE__)
#define TEST_ASSERT_TRUE_MESSAGE(holds, message) ((holds) ? (void)0 : UnityFail(message, __LINE__))
#define TEST_ASSERT_TRUE(holds) TEST_ASSERT_TRUE_MESSAGE(holds, "")
#define TEST_ASSERT_NULL(actual) TEST_ASSERT_TRUE((actual) == NULL)
#define TEST_ASSERT_NOT_NULL(actual) TEST_ASSERT_TRUE((actual) != NULL)
#define TEST_ASSERT_EQUAL_INT64(expected, actual) TEST_ASSERT_TRUE((int64_t)(expected) == (int64_t)(actual))
#define TEST_ASSERT_EQUAL_UINT64 TEST_ASSERT_EQUAL_INT64
#define TEST_ASSERT_EQUAL_PTR TEST_ASSERT_EQUAL_INT64
#define TEST_ASSERT_EQUAL_STRING(expected, actual) TEST_ASSERT_TRUE(!__builtin_strcmp(expected, (const char *)(actual)))
#define TEST_ASSERT_EQUAL_MEMORY(expected, actual, size) TEST_ASSERT_TRUE(!__builtin_memcmp(expected, (const void *)(actual), size))
#define TEST_ASSERT_EQUAL_FLOAT(expected, actual) \
    do { \
        float UnityActual = (actual); \
        TEST_ASSERT_TRUE(UnityActual == (expected) || __builtin_fabsf(UnityActual - (expected)) <= __builtin_fabsf(expected) * 1e-5f); \
    } while (0)
