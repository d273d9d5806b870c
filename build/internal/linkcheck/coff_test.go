package linkcheck_test

import (
	"strings"
	"testing"

	"github.com/cudabuild/cudabuild/build/internal/linkcheck"
)

const (
	clangCL = "clang-cl --target=x86_64-pc-windows-msvc /c /Zl /GS- /GR- "
	lldLink = "lld-link /entry:start /subsystem:console /safeseh:no /out:app.exe "
	x86     = "--target=i686-pc-windows-msvc "
)

func start(declarations, value string) string {
	return declarations + "\nextern \"C\" int start() {\n  return (int)" + value + "; }"
}

// withLibrary is the link of main.cpp with a static library of other.cpp.
func withLibrary(name, flags, main, other, want string, mentions ...string) scenario {
	return scenario{
		name: name, files: files{"main.cpp": main, "other.cpp": other}, want: want, mentions: mentions,
		build: clangCL + flags + " main.cpp other.cpp\nllvm-lib /out:other.lib other.obj", link: lldLink + "main.obj other.lib",
	}
}

// withDLL is the same with an import library.
func withDLL(name, main, other, want string, mentions ...string) scenario {
	s := withLibrary(name, "", main, other, want, mentions...)
	s.build = clangCL + "main.cpp other.cpp\nlld-link /dll /noentry other.obj"
	return s
}

func (s scenario) linked(inputs string) scenario { s.link = lldLink + inputs; return s }

func (s scenario) with(name, text string) scenario { s.files[name] = text; return s }

func TestWindowsNames(t *testing.T) {
	const sized, mismatch = `extern "C" int f(long long n) { return 0; }`, "error[signature-mismatch]"
	const byMacro = "#define COUNT long long\n" + `extern "C" int f(COUNT n) { return 0; }`
	const instances = "template <class T> T f() { return 0; } template __declspec(dllexport) int f<int>(); template char f<char>();"
	const tlsIndex, exportsG = `extern "C" { int _tls_index; void __dyn_tls_on_demand_init() {} thread_local bool __tls_guard; }`, "__declspec(dllexport) int g() { return 0; }"
	callsF, callsC := start("int f(int);", "f(1)"), start(`extern "C" int f(int n);`, "f(1)")
	verifyAll(t, []scenario{
		withLibrary("C definition", x86, callsF, `extern "C" int f(int) { return 0; }`, "error[extern-c]", "main.cpp:3 (in start", "other.cpp:1"),
		withLibrary("C variable", "", start("extern int n;", "n"), `extern "C" { int n = 1; }`, "error[extern-c]"),
		withLibrary("C++ convention", x86, start("int __fastcall f(int);", "f(1)"), "int f(int) { return 0; }", "error[calling-convention]", "__fastcall", "__cdecl"),
		withLibrary("vectorcall", "", callsC, `extern "C" int __vectorcall f(int) { return 0; }`, "error[calling-convention]", "__vectorcall"),
		withLibrary("stdcall bytes", x86, start(`extern "C" int __stdcall f(int);`, "f(1)"), `extern "C" int __stdcall f(long long) { return 0; }`, mismatch, "_f@8"),
		withLibrary("size_t", "", callsF, "int f(size_t) { return 0; }", mismatch, "f(unsigned long long)"),
		withLibrary("result", "", callsF, "void f(int) {}", mismatch, "void __cdecl f(int)"),
		withLibrary("class and struct", "", start("class A; int f(A *);", "f(0)"), "struct A; int f(A *) { return 0; }", mismatch, "as class"),
		withLibrary("constructor", "", start("struct A { A(int); int n; };", "A(1).n"), "struct A { A(char); }; A::A(char) {}", mismatch, "A::A(char)"),
		withLibrary("width", "", start("template <class T> T *data();", "*data<long>()"),
			"template <class T> T *data() { return 0; } template int *data(); template long long *data();", "error[integer-width]", "data<long long>", "int64_t"),
		withLibrary("instance", "", start("template <class T> int f(T);", "f('c')"), "template <class T> int f(T) { return 0; } template int f(int);",
			"error[template-not-instantiated]", "`template int f<char>(char);` to other.cpp"),
		withLibrary("static member", "", start("struct A { static int n; };", "A::n"), "int g;", "error[static-member]", "`int A::n;`"),
		withLibrary("static function", x86, callsF, `static int f(int) { return 0; } int g() { return f(1); }`, "error[not-exported]", "remove static"),
		withLibrary("dllimport of a static library", "", start("__declspec(dllimport) int f();", "f()"), "int f() { return 0; }", "error[not-exported]", "dllimport"),
		withLibrary("runtime", "/GS", start("void f(char *);", "[] { char b[99]; f(b); return 0; }()"), "void f(char *) {}", "error[missing-library]", "likewise"),
		withLibrary("CodeView lines", "/Z7", start("int f(int);\n#define CALL f(1)", "CALL"), "int g;", "error[undefined]", "main.cpp:4 (in start"),
		withLibrary("DWARF lines", "-gdwarf", start("int f(int);\n#define CALL f(1)", "CALL"), "int g;", "error[undefined]", "main.cpp:4 (in start"),
		withLibrary("C sizes by the text", x86, callsC, sized, "warning[signature-mismatch]", "int (4 bytes)", "long long (8 bytes)"),
		withLibrary("C sizes by a typedef", "", callsC, "using count = size_t;\n"+`extern "C" int f(count) { return 0; }`, "warning[signature-mismatch]", "count (8 bytes)"),
		withLibrary("C sizes by CodeView", "/Z7", callsC, byMacro, "warning[signature-mismatch]", "long long (8 bytes)"),
		withLibrary("C sizes by DWARF", "-gdwarf", callsC, byMacro, "warning[signature-mismatch]", "long long (8 bytes)"),
		withLibrary("C sizes unknown", "", callsC, byMacro, ""),
		withLibrary("callback convention", x86, start("int f(int(__stdcall *)());", "f(0)"), "int f(int (*)()) { return 0; }", "error[calling-convention]", "__stdcall"),
		withLibrary("width of a result", "", start("long f();", "f()"), "long long f() { return 0; }", "error[integer-width]", "long long f()"),
		withDLL("instance of a DLL", start("template <class T> T f();", "f<char>()"), instances, "error[not-exported]", "f<char> with __declspec(dllexport)"),
		withDLL("no instance of a DLL", start("template <class T> T f();", "f<short>()"), instances, "error[template-not-instantiated]", "to other.cpp", "dllexport"),
		withLibrary("long is as wide as int", "/Z7", callsC, `extern "C" int f(long n) { return 0; }`, ""),
		withDLL("variable of a DLL", start("extern int n;", "n"), "__declspec(dllexport) int n;", "error[not-exported]", "dllimport"),
		withDLL("thread_local of a DLL", start("extern thread_local int n;", "n")+tlsIndex, "thread_local int n;\n"+exportsG, "error[not-exported]", "returns a reference to n"),
		withDLL("__declspec(thread) of a DLL", start("extern __declspec(thread) int n;", "n")+tlsIndex, "__declspec(thread) int n;\n"+exportsG, "error[not-exported]", "returns a reference to n"),
		withDLL("method of a DLL", start("struct A { int f(); };", "A().f()"),
			"struct A { int f(); __declspec(dllexport) A(int); }; A::A(int) {}\nint A::f() { return 0; }", "error[not-exported]", "dllexport", "other.cpp:2"),
		{
			name: "two manglings of an empty pack", want: "error[mangling-mismatch]", mentions: []string{"[$]", "by clang", "-fms-compatibility-version"},
			files: files{"a.cpp": start("template <class... T> int f();", "f()"), "b.cpp": "template <class... T> int f() { return 0; } template int f<>();"},
			build: clangCL + "a.cpp\n" + clangCL + "-fms-compatibility-version=18 b.cpp", link: lldLink + "a.obj b.obj",
		},
	})
}

func TestWindowsInputs(t *testing.T) {
	callsF, definesF := start("int f();", "f()"), "\n#define F f\nint F() { return 0; }"
	good := func(name, want string, mentions ...string) scenario {
		return withLibrary(name, "", callsF, definesF, want, mentions...)
	}
	bitcode, otherMachine, driver := withLibrary("bitcode", "-flto", callsF, "int g;", ""), good("x86 library", "error[machine-mismatch]", "x86"), good("clang-cl", "error[missing-library]")
	bitcode.noted = true
	otherMachine.files = files{"main.cpp": start(`extern "C" int f();`, "f()"), "other.cpp": `extern "C" ` + definesF}
	otherMachine.build = clangCL + "main.cpp\n" + clangCL + x86 + "other.cpp\nllvm-lib /out:other.lib other.obj"
	driver.link = "clang-cl --target=x86_64-pc-windows-msvc -fuse-ld=lld main.obj /link /entry:start /subsystem:console"
	verifyAll(t, []scenario{
		bitcode, otherMachine, driver,
		good("library left out", "error[missing-library]", "add other.lib").linked("main.obj"),
		good("library elsewhere", "error[missing-library]", "/LIBPATH:sub").with("sub/x.lib", "!<arch>\n").linked("main.obj x.lib"),
		good("UTF-16 response file", "").with("r", "\xff\xfe"+strings.Join(strings.Split("main.obj\r\n\"other.lib\"", ""), "\x00")+"\x00").linked("@r"),
		good("cut short", "error[not-an-object]", "corrupt").with("x.obj", "\x64\x86\x09").linked("main.obj other.lib x.obj"),
		good("export of nothing", "error[undefined]", "a.def").with("a.def", "EXPORTS\n f @1 ; C++\n g=k.g\n h").linked("main.obj other.lib /def:a.def"),
		good("entry point", "error[undefined]", "/ENTRY").linked("main.obj other.lib /entry:begin"),
		withDLL("DLL as input", callsF, "__declspec(dllexport) "+definesF, "error[not-an-object]", "other.lib").linked("main.obj other.dll"),
		withLibrary("duplicate", "", start(definesF, "f()"), definesF, "error[duplicate-symbol]").linked("main.obj /wholearchive:other.lib"),
		withLibrary("iterators", "", "#pragma detect_mismatch(\"_ITERATOR_DEBUG_LEVEL\", \"2\")\n"+callsF,
			"#pragma detect_mismatch(\"_ITERATOR_DEBUG_LEVEL\", \"0\")\n"+definesF, "error[runtime-mismatch]", "/MDd"),
	})
}

// link.exe cannot run here, so these verdicts follow its documentation.
func TestMicrosoftCommands(t *testing.T) {
	dir := prepare(t, files{
		"main.cpp": start("int f();", "f()"), "other.cpp": "int f() { return 0; }", "unused.cpp": "int g(); int h() { return g(); }",
		"gl.obj": "\x00\x00\xff\xff\x01\x00\x64\x86" + strings.Repeat("\x01", 60),
	}, clangCL+"/Gy main.cpp other.cpp unused.cpp\nllvm-lib /out:Other.lib other.obj")
	for line, want := range map[string]string{
		"link.exe main.obj OTHER.LIB":                                     "",
		"LINK other.lib main.obj other.obj":                               "",
		"cl /nologo /MD main.obj /Feapp.exe /link other.lib":              "",
		"cmake -E vs_link_exe --intdir=x -- link.exe main.obj absent.lib": "error[missing-library]",
		"link main.obj other.obj unused.obj /OPT:NOREF":                   "error[undefined]",
		"link main.obj other.obj unused.obj /OPT:REF":                     "note: g()",
		"link main.obj gl.obj":                                            "note: ",
		"link main.obj /CLRIMAGETYPE:IJW":                                 "note: ",
		"cl main.cpp":                                                     "note: ",
	} {
		report, err := linkcheck.Check(t.Context(), linkcheck.Link{Command: strings.Fields(line), Dir: dir, Env: []string{"_LINK_=/ENTRY:start"}})
		if got := render(report); err != nil || !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, %v; want %q", line, got, err, want)
		}
	}
}
