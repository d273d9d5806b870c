# Each message must be the same as the real qmake's.
A = one two   three # a comment
A += four \
# a comment does not end the list
     five \   # nor does this
     "six seven"
A -= two
A *= one eight eight
message($$A / $$size(A))
B = x$${A}y "q$${A}q" $$NOTHING "" pre$$NOTHING
message($$join(B, |, <, >))
C = a\\b c\d \"e\" \\\"f\\\" \$\$g 'h "i"' "j 'k'" ${QMAKE_FILE_IN} {l} m=n:o|p
message($$join(C, |))
ENDS = a \

message($$ENDS)
SPLIT = "a \
   b" c\
   d
message($$join(SPLIT, |))
D = a.cpp b.cpp c.h
D ~= s/\\.cpp/.o/
message($$D)
D ~= s,([a-z])\\.(.*),\\2-\\1,g
message($$D)
D ~= s/O-/./ig
D ~= s/./!/gq
message($$D)
DIRS = /a "/b c"
message($$join(DIRS,'" -I"','-I"','"') $$join(DIRS, " -I", -I) [$$join(NOTHING, a, b, c)] $$join(DIRS,",") $$join(DIRS))

CONFIG += fast slow
fast:message(1)
!fast:message(2)
else:message(3)
absent|fast:message(4)
fast|absent:absent:message(5)
absent:fast|slow:message(6)
fa*:message(7)
linux-g++*:unix:!macx:!win32: message(8)
absent { message(9) } else:fast { message(10) } else { message(11) }
absent {
    message(12)
}

else {
    fast { X = in }
    message($$X)
}
absent: X = 1
else: absent: X = 2
else: X = 3
message($$X)
fast {
    absent: message(13)
} else {
    message(14)
}
{
    message(15)
}
CONFIG(fast, fast|slow): message(16)
CONFIG(slow, fast|slow): message(17)
CONFIG(fast): message(18)
if(absent|fast):if(!absent:slow): message(19)
true:!false: message(20)
fast: {
    message(21)
}
contains(A, t.*):!contains(A, t):contains(CONFIG, slow, fast|slow): message(22)
count(A, 6):count(A, 2, >):!count(A, 2, lessThan): message(23)
N = 10
greaterThan(N, 9):lessThan(N, 11):equals(N, 10):!isEqual(N, 1): message(24)
V = 5.12.1
versionAtLeast(V, 5.9):!versionAtMost(V, 5.9): message(25)
isEmpty(NOTHING):!isEmpty(A):defined(A, var):!defined(NOTHING, var): message(26)
exists(language.pro):exists(*.pri):!exists(absent): message(27)
! fast | ! absent : message(28)
message (spaced (nested, parentheses) here)

for(item, A): LOOP += <$$item>
for(i, 3..1) {
    for(j, 1..5) {
        equals(j, 2): next()
        equals(j, 4): break()
        LOOP += $$i$$j
    }
}
fast:for(x, $$list(p q)): LOOP += $$x
for(ever) {
    LOOP += once
    break()
}
message($$LOOP [$$item])

defineReplace(wrap) {
    LOCAL = $$2
    for(v, 1): result += $${LOCAL}$$v
    return($$result $$ARGC)
}
defineTest(keep) {
    KEPT += $$ARGS
    export(KEPT)
    isEmpty(2): return(false)
}
message($$wrap(a b, -) [$$LOCAL])
keep(a): message(29)
keep(b, c d): message(never)
message($$KEPT)
defineTest(plain): X = 1
plain(): message(plain)
name = DYN
$${name}.field = value
eval($${name}2 = made $$N)
message($$DYN.field $$eval($${name}.field) $$DYN2)
unset(DYN2)
clear(N)
message([$$DYN2$$N])

P = /usr/local/x.tar.gz src/y.cu z
message($$basename(P) / $$dirname(P) / $$first(P) $$last(P) $$reverse(P))
message($$member(P, 1) $$member(P, -1) $$member(P, 2, 0) $$member(P, 0..1) [$$member(P, 7)] $$member(P))
message($$section(P, /, 1, 2) $$section(P, ., -1) $$split(P, /))
message($$find(P, \\.cu$) $$replace(P, ([a-z])/, \\1_) $$upper(ab) $$lower(CD) $$quote(a  b))
U = b a b c
message($$unique(U) $$sorted(U) $$take_first(U) $$take_last(U) $$U)
message($$sprintf(%2-%1, a, b) $$num_add(1, 2, -5) $$str_size(abc) $$str_member(abcdef, 1, 3) $$re_escape(a.b))
message($$clean_path(a/../b//c/) $$absolute_path(x, /y) $$relative_path(/a/b/c, /a/d) $$shell_quote(a b) $$shell_quote(ab))
message($$files(*.pri) a$$escape_expand(\\t)b $$_LINE_)
include(part.pri)
include(part.pri, into)
message($$PART $$into.PART $$fromfile(part.pri, PART))
infile(part.pri, PART, from.*): message(30)
!include(absent.pri): message(31)
LIBPATH += old
message($$QMAKE_LIBDIR)
