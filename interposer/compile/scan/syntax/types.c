/* What libclang knows of types, operators and constants, across its versions. */
#include "interposer/compile/scan/syntax/tree.h"

static type_kind kind_of(CXType type)
{
    static const type_kind kinds[] = {
        [CXType_Bool] = IS_BOOL,        [CXType_Enum] = IS_INTEGER,        [CXType_Pointer] = IS_POINTER,
        [CXType_Float] = IS_REAL,       [CXType_Double] = IS_REAL,         [CXType_LongDouble] = IS_REAL,
        [CXType_Float128] = IS_REAL,    [CXType_Half] = IS_REAL,           [CXType_Float16] = IS_REAL,
        [CXType_Complex] = IS_REAL,     [CXType_Record] = IS_RECORD,       [CXType_Vector] = IS_RECORD,
        [CXType_ExtVector] = IS_RECORD, [CXType_Dependent] = IS_DEPENDENT, [CXType_Unexposed] = IS_DEPENDENT,
        [CXType_Auto] = IS_DEPENDENT};
    if (type.kind >= CXType_Char_U && type.kind <= CXType_Int128)
        return IS_INTEGER;
    if (clang_getArrayElementType(type).kind != CXType_Invalid)
        return IS_ARRAY;
    return (size_t)type.kind < COUNT_OF(kinds) ? kinds[type.kind] : IS_OTHER;
}

static int64_t size_of(CXType type)
{
    type_kind kind = kind_of(clang_getCanonicalType(type));
    int64_t size = kind == IS_OTHER || kind == IS_DEPENDENT ? 0 : clang_Type_getSizeOf(type);
    return size > 0 ? size : 0;
}

type_facts types_describe(CXType type)
{
    type = clang_getCanonicalType(type);
    bool is_reference = type.kind == CXType_LValueReference || type.kind == CXType_RValueReference;
    if (is_reference)
        type = clang_getCanonicalType(clang_getPointeeType(type));
    type_facts facts = {.kind = kind_of(type),
                        .size = size_of(type),
                        .is_reference = is_reference,
                        .is_const = clang_isConstQualifiedType(type),
                        .is_volatile = clang_isVolatileQualifiedType(type) || type.kind == CXType_Atomic,
                        .is_restrict = clang_isRestrictQualifiedType(type)};
    facts.is_plain = is_reference || (facts.kind != IS_RECORD && facts.kind != IS_ARRAY) ||
                     type.kind == CXType_VariableArray || clang_isPODType(type);
    CXType item = facts.kind == IS_POINTER ? clang_getPointeeType(type) : clang_getArrayElementType(type);
    facts.identity = type.data[0];
    facts.item_identity = clang_getCanonicalType(item).data[0];
    if (facts.kind == IS_POINTER || facts.kind == IS_ARRAY)
        facts.item_size = item.kind == CXType_Void ? 1 : size_of(item);
    return facts;
}

static const char *known_operator(const char *text, bool is_postfix)
{
    if (!word_is_in(text, "+ - * / % << >> < > <= >= == != & ^ | && || = *= /= %= += -= <<= >>= &= ^= |= , "
                          "++ -- ~ ! __extension__"))
        return NULL;
    return format_text("%s%s", is_postfix ? "x" : "", text);
}

#if CINDEX_VERSION_MINOR >= 64

const char *types_operator(CXCursor cursor, const node *made)
{
    enum CXUnaryOperatorKind unary = clang_getCursorUnaryOperatorKind(cursor);
    CXString spelling = made->kids.count == 1
                            ? clang_getUnaryOperatorKindSpelling(unary)
                            : clang_getBinaryOperatorKindSpelling(clang_getCursorBinaryOperatorKind(cursor));
    const char *known = known_operator(clang_getCString(spelling),
                                       unary == CXUnaryOperator_PostInc || unary == CXUnaryOperator_PostDec);
    clang_disposeString(spelling);
    return known;
}

#else

/* Before version 17 the operator is the token beside an operand, unless a macro has hidden it. */
const char *types_operator(CXCursor cursor, const node *made)
{
    (void)cursor;
    const source_file *file = made->begin.file;
    const node *last = kid(made, made->kids.count - 1);
    if (!file || last->begin.file != file)
        return NULL;
    bool is_postfix = last->begin.offset == made->begin.offset;
    size_t after = source_token_at(file, is_postfix ? made->end : last->begin.offset);
    if (after == 0 || (is_postfix && (made->kids.count > 1 || made->end <= last->end)))
        return NULL;
    const char *text = file->tokens.items[after - 1].text;
    return is_postfix && !word_is_in(text, "++ --") ? NULL : known_operator(text, is_postfix);
}

#endif

bool types_evaluate(int64_t *value, CXCursor cursor)
{
    CXEvalResult result = clang_Cursor_Evaluate(cursor);
    bool is_integer = result && clang_EvalResult_getKind(result) == CXEval_Int;
    if (is_integer)
        *value = clang_EvalResult_getAsLongLong(result);
    if (result)
        clang_EvalResult_dispose(result);
    return is_integer;
}
