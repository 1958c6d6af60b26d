# `make`, `make demo` and `make install` need only Rust, a C compiler and make. See docs/install.md.

PREFIX ?= /usr/local
# Relative to PREFIX, so that the installed tree can be moved.
LIBDIR ?= lib
CARGO ?= cargo
CARGO_TARGET_DIR ?= target
CFLAGS ?= -O2 -Wall -Wextra
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
STRIP ?= $(shell $(CC) -print-prog-name=strip)
# To cross-compile, set TARGET to a Rust target and CC to its C compiler.
TARGET :=

version := $(firstword $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml))
major := $(firstword $(subst ., ,$(version)))
machine := $(shell $(CC) -dumpmachine)
out := build/$(or $(TARGET),native)
cargo_out := $(CARGO_TARGET_DIR)/$(TARGET)/release
system_libs := $(abspath $(CARGO_TARGET_DIR))/system-libs-$(or $(TARGET),native).txt
empty :=
libdir_to_prefix := $(subst $(empty) ,/,$(patsubst %,..,$(subst /, ,$(LIBDIR))))

# built: cargo's file; shared: the installed one; soname: what programs load; link_name: what -lsbpq finds.
ifneq ($(findstring mingw,$(machine)),)
  built := sbpq.dll
  shared := sbpq.dll
  link_name := libsbpq.dll.a
  shared_from_libdir := $(libdir_to_prefix)/bin/
else ifneq ($(findstring darwin,$(machine)),)
  built := libsbpq.dylib
  shared := libsbpq.$(version).dylib
  soname := libsbpq.$(major).dylib
  link_name := libsbpq.dylib
  link_arg := -Clink-arg=-Wl,-install_name,@rpath/$(soname)
else
  built := libsbpq.so
  shared := libsbpq.so.$(version)
  soname := libsbpq.so.$(major)
  link_name := libsbpq.so
  link_arg := -Clink-arg=-Wl,-soname,$(soname)
endif

.PHONY: all demo install install-strip header bench check-deep dist dist-windows package clean
.DELETE_ON_ERROR:

all: $(out)/libsbpq.a

# One LTO build gives both libraries. The archive is written last, so it stands for all of them.
# Its copy of Rust's runtime is hidden, or it would collide with that of another Rust library.
$(out)/libsbpq.a: $(shell find src -name '*.rs') $(wildcard build.rs) Cargo.toml Cargo.lock Makefile \
		packaging/hide-rust-runtime.objcopy
	$(CARGO) rustc --release --lib --crate-type cdylib,staticlib --target-dir "$(CARGO_TARGET_DIR)" \
		$(if $(TARGET),--target $(TARGET)) $(CARGOFLAGS) -- $(if $(TARGET),-Clinker=$(CC)) $(link_arg) \
		--print "native-static-libs=$(system_libs)"
	mkdir -p $(out)
	install -m 755 "$(cargo_out)/$(built)" $(out)/$(shared)
ifdef soname
	ln -sf $(shared) $(out)/$(soname)
	ln -sf $(soname) $(out)/$(link_name)
else
	cp "$(cargo_out)/$(link_name)" $(out)/
endif
	@# The C compiler adds these two by itself, and -lgcc_s would break `cc -static`.
	tr ' ' '\n' <"$(system_libs)" | grep -vx -e -lgcc_s -e -lc | xargs >$(out)/system-libs.txt
ifneq ($(findstring darwin,$(machine)),)
	cp "$(cargo_out)/libsbpq.a" $@
else
	$(OBJCOPY) @packaging/hide-rust-runtime.objcopy "$(cargo_out)/libsbpq.a" $@
endif

demo: all
	$(CC) $(CFLAGS) -Iinclude examples/shed_load.c -L$(out) -lsbpq -Wl,-rpath,"$(CURDIR)/$(out)" \
		$(LDFLAGS) -o $(out)/shed_load
	$(out)/shed_load

root = $(DESTDIR)$(PREFIX)
lib = $(root)/$(LIBDIR)
shared_dir = $(if $(soname),$(lib),$(root)/bin)
fill_in = sed -e 's|@SBPQ_VERSION@|$(version)|; s|@SBPQ_MAJOR@|$(major)|; s|@SBPQ_STATIC@|libsbpq.a|' \
	-e 's|@SBPQ_SHARED@|$(shared_from_libdir)$(shared)|; s|@SBPQ_LINK_NAME@|$(link_name)|' \
	-e 's|@SBPQ_SONAME@|$(if $(findstring darwin,$(machine)),@rpath/)$(soname)|' \
	-e 's|@SBPQ_LIBDIR_TO_PREFIX@|$(libdir_to_prefix)|; s|@SBPQ_INCLUDEDIR@|$(libdir_to_prefix)/include|' \
	-e "s|@SBPQ_SYSTEM_LIBS@|$$(cat $(out)/system-libs.txt)|"
generated := pkgconfig/sbpq.pc cmake/sbpq/sbpq-config.cmake cmake/sbpq/sbpq-config-version.cmake

install: all
	$(if $(filter /%,$(LIBDIR)),$(error LIBDIR must be relative to PREFIX, such as lib64))
	umask 022 && mkdir -p "$(root)/include/sbpq" "$(root)/share/doc/sbpq" "$(shared_dir)" \
		"$(lib)/pkgconfig" "$(lib)/cmake/sbpq"
	install -m 644 include/sbpq.h include/sbpq.hpp "$(root)/include"
	install -m 644 include/sbpq/*.hpp "$(root)/include/sbpq"
	install -m 644 LICENSE "$(root)/share/doc/sbpq"
	install -m 644 $(out)/libsbpq.a "$(lib)"
	install -m 755 $(out)/$(shared) "$(shared_dir)"
	cp -RP $(addprefix $(out)/,$(soname) $(link_name)) "$(lib)"
	@umask 022 && for file in $(generated); do \
		$(fill_in) "packaging/$${file##*/}.in" >"$(lib)/$$file" || exit; done

install-strip: install
	$(STRIP) $(if $(findstring darwin,$(machine)),-x,--strip-unneeded) "$(shared_dir)/$(shared)"

header:
	SBPQ_UPDATE_HEADER=1 $(CARGO) test --test header

bench:
	bench/run.sh $(ARGS)

check-deep:
	scripts/check-deep.sh

dist:
	$(MAKE) package FORMAT=TGZ SYSTEM=linux PREFIX=
	$(MAKE) package FORMAT=DEB SYSTEM=linux PREFIX=/usr

dist-windows:
	scripts/cross-make.sh x86_64-pc-windows-gnu package FORMAT=ZIP SYSTEM=windows PREFIX=

package:
	rm -rf $(out)/tree
	$(MAKE) install-strip DESTDIR=$(out)/tree
	cpack --config packaging/cpack.cmake -G $(FORMAT) -R $(version) -B "$(CURDIR)/dist" \
		-D "CPACK_INSTALLED_DIRECTORIES=$(CURDIR)/$(out)/tree;." \
		-D CPACK_PACKAGE_FILE_NAME=sbpq-$(version)-$(SYSTEM)-$(firstword $(subst -, ,$(machine)))
	rm -rf dist/_CPack_Packages

clean:
	rm -rf build dist
	$(CARGO) clean --target-dir "$(CARGO_TARGET_DIR)"
