//! The only module that calls libclang. It hands out cursors and types that cannot outlive their file.
#![allow(unsafe_code, non_upper_case_globals)]

use std::ffi::{CStr, CString, OsString, c_void};
use std::marker::PhantomData;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::{Arc, OnceLock};

use clang_sys::*;

use super::tree::Number;

static LIBRARY: OnceLock<Arc<SharedLibrary>> = OnceLock::new();

/// Loads the libclang at `path`. Gives its version. Call it before any other thread is started.
pub fn load_libclang(path: &Path) -> Result<String, String> {
    if LIBRARY.get().is_none() {
        // SAFETY: variables are the only way to say these two things, and no other thread exists yet.
        unsafe {
            std::env::set_var("LIBCLANG_PATH", path);
            // It then parses on the caller's stack, which is far larger than that of its own threads.
            std::env::set_var("LIBCLANG_NOTHREADS", "1");
        }
        let library = Arc::new(load_manually()?);
        LIBRARY.get_or_init(|| library);
    }
    set_library(LIBRARY.get().cloned());
    // SAFETY: the library is loaded for this thread, and the call takes nothing.
    Ok(owned(unsafe { clang_getClangVersion() }))
}

/// Calls a libclang function on cursors, types or locations of a live [`File`].
macro_rules! ask {
    ($call:expr) => {{
        // SAFETY: the lifetimes on `Cursor` and `ClangType` keep their file alive, which is all that these calls need.
        unsafe { $call }
    }};
}

fn owned(text: CXString) -> String {
    // SAFETY: the string came from libclang, is read before it is disposed of, and is not used after.
    unsafe {
        let bytes = clang_getCString(text);
        let copy = if bytes.is_null() {
            String::new()
        } else {
            CStr::from_ptr(bytes).to_string_lossy().into_owned()
        };
        clang_disposeString(text);
        copy
    }
}

/// A translation unit that libclang has parsed.
pub struct File {
    index: CXIndex,
    unit: CXTranslationUnit,
}

impl File {
    pub fn parse(path: &Path, flags: &[OsString]) -> Result<Self, String> {
        Self::parse_with(path, flags, CXTranslationUnit_None)
    }

    pub fn parse_without_bodies(path: &Path, flags: &[OsString]) -> Result<Self, String> {
        Self::parse_with(path, flags, CXTranslationUnit_SkipFunctionBodies)
    }

    fn parse_with(path: &Path, flags: &[OsString], options: CXTranslationUnit_Flags) -> Result<Self, String> {
        // clang-sys keeps the library for each thread.
        set_library(Some(Arc::clone(LIBRARY.get().ok_or("libclang is not loaded")?)));
        let c_string = |bytes: &[u8]| CString::new(bytes).map_err(|error| error.to_string());
        let path = c_string(path.as_os_str().as_bytes())?;
        let flags = flags.iter().map(|flag| c_string(flag.as_bytes())).collect::<Result<Vec<_>, _>>()?;
        let pointers: Vec<_> = flags.iter().map(|flag| flag.as_ptr()).collect();
        // SAFETY: the strings outlive the call, and the count is that of the pointers.
        let file = unsafe {
            let index = clang_createIndex(0, 0);
            let count = pointers.len() as i32;
            let unit = clang_parseTranslationUnit(
                index,
                path.as_ptr(),
                pointers.as_ptr(),
                count,
                null_mut(),
                0,
                options,
            );
            Self { index, unit }
        };
        if file.unit.is_null() { Err("libclang could not parse the file".into()) } else { Ok(file) }
    }

    pub fn root(&self) -> Cursor<'_> {
        Cursor(ask!(clang_getTranslationUnitCursor(self.unit)), PhantomData)
    }

    pub fn first_error(&self) -> Option<String> {
        (0..ask!(clang_getNumDiagnostics(self.unit))).find_map(|index| {
            let diagnostic = ask!(clang_getDiagnostic(self.unit, index));
            let is_error = ask!(clang_getDiagnosticSeverity(diagnostic)) >= CXDiagnostic_Error;
            let text = is_error.then(|| owned(ask!(clang_getDiagnosticSpelling(diagnostic))));
            ask!(clang_disposeDiagnostic(diagnostic));
            text
        })
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: no cursor outlives the file, and disposing of a null unit does nothing.
        unsafe {
            clang_disposeTranslationUnit(self.unit);
            clang_disposeIndex(self.index);
        }
    }
}

/// A node of libclang's syntax tree.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(CXCursor, PhantomData<&'a File>);

#[derive(Clone, Copy)]
pub struct ClangType<'a>(CXType, PhantomData<&'a File>);

pub struct FileLocation {
    /// A number that identifies the file within its translation unit.
    pub file: usize,
    pub line: u32,
    pub column: u32,
    pub offset: usize,
}

fn file_location(location: CXSourceLocation) -> FileLocation {
    let mut file = null_mut();
    let mut line = 0;
    let mut column = 0;
    let mut offset = 0;
    ask!(clang_getFileLocation(location, &mut file, &mut line, &mut column, &mut offset));
    FileLocation { file: file as usize, line, column, offset: offset as usize }
}

extern "C" fn collect_child(cursor: CXCursor, _: CXCursor, list: *mut c_void) -> CXChildVisitResult {
    collect_field(cursor, list);
    CXChildVisit_Continue
}

extern "C" fn collect_field(cursor: CXCursor, list: *mut c_void) -> CXVisitorResult {
    // SAFETY: both callers pass a pointer to their own list, which nothing else uses during the visit.
    unsafe { &mut *list.cast::<Vec<Cursor>>() }.push(Cursor(cursor, PhantomData));
    CXVisit_Continue
}

impl<'a> Cursor<'a> {
    fn present(cursor: CXCursor) -> Option<Self> {
        (ask!(clang_Cursor_isNull(cursor)) == 0).then_some(Self(cursor, PhantomData))
    }

    pub fn kind(self) -> CXCursorKind {
        self.0.kind
    }

    pub fn is_expression(self) -> bool {
        ask!(clang_isExpression(self.kind())) != 0
    }

    pub fn is_statement(self) -> bool {
        ask!(clang_isStatement(self.kind())) != 0
    }

    pub fn children(self) -> Vec<Self> {
        let mut children: Vec<Self> = Vec::new();
        ask!(clang_visitChildren(self.0, collect_child, (&raw mut children).cast()));
        children
    }

    pub fn name(self) -> String {
        owned(ask!(clang_getCursorSpelling(self.0)))
    }

    pub fn ty(self) -> ClangType<'a> {
        ClangType(ask!(clang_getCursorType(self.0)), PhantomData)
    }

    pub fn referenced(self) -> Option<Self> {
        Self::present(ask!(clang_getCursorReferenced(self.0)))
    }

    pub fn parent(self) -> Option<Self> {
        Self::present(ask!(clang_getCursorSemanticParent(self.0)))
    }

    pub fn initialiser(self) -> Option<Self> {
        Self::present(ask!(clang_Cursor_getVarDeclInitializer(self.0)))
    }

    pub fn parameters(self) -> Vec<Self> {
        let count = ask!(clang_Cursor_getNumArguments(self.0)).max(0) as u32;
        (0..count).filter_map(|index| Self::present(ask!(clang_Cursor_getArgument(self.0, index)))).collect()
    }

    pub fn start(self) -> FileLocation {
        file_location(ask!(clang_getRangeStart(clang_getCursorExtent(self.0))))
    }

    pub fn end(self) -> FileLocation {
        file_location(ask!(clang_getRangeEnd(clang_getCursorExtent(self.0))))
    }

    /// Whether its last token is an argument of a macro. [`Self::end`] may then be where a macro's use starts.
    pub fn ends_in_macro_argument(self) -> bool {
        ask!(clang_Location_isFromMainFile(clang_getRangeEnd(clang_getCursorExtent(self.0)))) == 0
    }

    /// The file that it is in, by the preprocessor's line markers.
    pub fn presumed_file(self) -> String {
        let mut file = CXString::default();
        ask!(clang_getPresumedLocation(clang_getCursorLocation(self.0), &mut file, null_mut(), null_mut()));
        owned(file)
    }

    /// The line that it is on, by the preprocessor's line markers.
    pub fn presumed_line(self) -> u32 {
        let mut line = 0;
        ask!(clang_getPresumedLocation(clang_getCursorLocation(self.0), null_mut(), &mut line, null_mut()));
        line
    }

    /// Whether its name stands in the parsed file itself, and in no macro.
    pub fn is_in_main_file(self) -> bool {
        ask!(clang_Location_isFromMainFile(clang_getCursorLocation(self.0))) != 0
    }

    /// The line that its name is on, whatever any `#line` says.
    pub fn line(self) -> u32 {
        file_location(ask!(clang_getCursorLocation(self.0))).line
    }

    pub fn in_system_header(self) -> bool {
        ask!(clang_Location_isInSystemHeader(clang_getCursorLocation(self.0))) != 0
    }

    pub fn is_definition(self) -> bool {
        ask!(clang_isCursorDefinition(self.0)) != 0
    }

    pub fn linkage(self) -> CXLinkageKind {
        ask!(clang_getCursorLinkage(self.0))
    }

    pub fn storage(self) -> CX_StorageClass {
        ask!(clang_Cursor_getStorageClass(self.0))
    }

    pub fn is_thread_local(self) -> bool {
        ask!(clang_getCursorTLSKind(self.0)) != CXTLS_None
    }

    pub fn is_inline(self) -> bool {
        ask!(clang_Cursor_isFunctionInlined(self.0)) != 0
    }

    pub fn is_anonymous_member(self) -> bool {
        ask!(clang_Cursor_isAnonymousRecordDecl(clang_getTypeDeclaration(self.ty().0))) != 0
    }

    pub fn bit_offset(self) -> u32 {
        ask!(clang_Cursor_getOffsetOfField(self.0)).clamp(0, u32::MAX.into()) as u32
    }

    pub fn bit_width(self) -> Option<u32> {
        (ask!(clang_Cursor_isBitField(self.0)) != 0)
            .then(|| ask!(clang_getFieldDeclBitWidth(self.0)).max(0) as u32)
    }

    pub fn typedef_target(self) -> ClangType<'a> {
        ClangType(ask!(clang_getTypedefDeclUnderlyingType(self.0)), PhantomData)
    }

    pub fn enum_base(self) -> ClangType<'a> {
        ClangType(ask!(clang_getEnumDeclIntegerType(self.0)), PhantomData)
    }

    pub fn enumerator_value(self, signed: bool) -> i128 {
        if signed {
            ask!(clang_getEnumConstantDeclValue(self.0)).into()
        } else {
            ask!(clang_getEnumConstantDeclUnsignedValue(self.0)).into()
        }
    }

    pub fn evaluate(self) -> Option<Number> {
        let result = ask!(clang_Cursor_Evaluate(self.0));
        if result.is_null() {
            return None;
        }
        let number = match ask!(clang_EvalResult_getKind(result)) {
            CXEval_Int if ask!(clang_EvalResult_isUnsignedInt(result)) != 0 => {
                Some(Number::Int(ask!(clang_EvalResult_getAsUnsigned(result)).into()))
            }
            CXEval_Int => Some(Number::Int(ask!(clang_EvalResult_getAsLongLong(result)).into())),
            CXEval_Float => Some(Number::Float(ask!(clang_EvalResult_getAsDouble(result)))),
            _ => None,
        };
        ask!(clang_EvalResult_dispose(result));
        number
    }
}

impl<'a> ClangType<'a> {
    fn related(ty: CXType) -> Self {
        Self(ty, PhantomData)
    }

    pub fn kind(self) -> CXTypeKind {
        self.0.kind
    }

    /// A number that is equal for types that are spelt and qualified alike.
    pub fn identity(self) -> usize {
        self.0.data[0] as usize
    }

    pub fn spelling(self) -> String {
        owned(ask!(clang_getTypeSpelling(self.0)))
    }

    pub fn canonical(self) -> Self {
        Self::related(ask!(clang_getCanonicalType(self.0)))
    }

    pub fn named(self) -> Self {
        Self::related(ask!(clang_Type_getNamedType(self.0)))
    }

    pub fn atomic_value(self) -> Self {
        Self::related(ask!(clang_Type_getValueType(self.0)))
    }

    pub fn pointee(self) -> Self {
        Self::related(ask!(clang_getPointeeType(self.0)))
    }

    pub fn item(self) -> Self {
        Self::related(ask!(clang_getArrayElementType(self.0)))
    }

    pub fn result(self) -> Self {
        Self::related(ask!(clang_getResultType(self.0)))
    }

    pub fn parameters(self) -> Vec<Self> {
        let count = ask!(clang_getNumArgTypes(self.0)).max(0) as u32;
        (0..count).map(|index| Self::related(ask!(clang_getArgType(self.0, index)))).collect()
    }

    pub fn is_variadic(self) -> bool {
        ask!(clang_isFunctionTypeVariadic(self.0)) != 0
    }

    pub fn array_len(self) -> Option<u32> {
        ask!(clang_getArraySize(self.0)).try_into().ok()
    }

    pub fn size(self) -> u32 {
        // libclang crashes on the placeholder type that a builtin's name has.
        if self.canonical().kind() == CXType_Unexposed {
            return 0;
        }
        ask!(clang_Type_getSizeOf(self.0)).try_into().unwrap_or(0)
    }

    pub fn is_const(self) -> bool {
        ask!(clang_isConstQualifiedType(self.0)) != 0
    }

    pub fn is_volatile(self) -> bool {
        ask!(clang_isVolatileQualifiedType(self.0)) != 0
    }

    pub fn declaration(self) -> Cursor<'a> {
        Cursor(ask!(clang_getTypeDeclaration(self.0)), PhantomData)
    }

    pub fn fields(self) -> Vec<Cursor<'a>> {
        let mut fields: Vec<Cursor> = Vec::new();
        ask!(clang_Type_visitFields(self.0, collect_field, (&raw mut fields).cast()));
        fields
    }
}
