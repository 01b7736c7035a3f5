from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Guarding(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    NOT_NEEDED: _ClassVar[Guarding]
    GUARDED: _ClassVar[Guarding]
    UNGUARDED: _ClassVar[Guarding]
NOT_NEEDED: Guarding
GUARDED: Guarding
UNGUARDED: Guarding

class Job(_message.Message):
    __slots__ = ("kind", "build", "indexes", "correct", "layout", "question")
    class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        RUN: _ClassVar[Job.Kind]
        INSPECT: _ClassVar[Job.Kind]
        PARK: _ClassVar[Job.Kind]
        REPEAT: _ClassVar[Job.Kind]
        PRUNE: _ClassVar[Job.Kind]
        REWRITE: _ClassVar[Job.Kind]
        TRACE: _ClassVar[Job.Kind]
    RUN: Job.Kind
    INSPECT: Job.Kind
    PARK: Job.Kind
    REPEAT: Job.Kind
    PRUNE: Job.Kind
    REWRITE: Job.Kind
    TRACE: Job.Kind
    KIND_FIELD_NUMBER: _ClassVar[int]
    BUILD_FIELD_NUMBER: _ClassVar[int]
    INDEXES_FIELD_NUMBER: _ClassVar[int]
    CORRECT_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    kind: Job.Kind
    build: Build
    indexes: str
    correct: bool
    layout: Layout
    question: bytes
    def __init__(self, kind: _Optional[_Union[Job.Kind, str]] = ..., build: _Optional[_Union[Build, _Mapping]] = ..., indexes: _Optional[str] = ..., correct: _Optional[bool] = ..., layout: _Optional[_Union[Layout, _Mapping]] = ..., question: _Optional[bytes] = ...) -> None: ...

class Reply(_message.Message):
    __slots__ = ("started", "ready", "result", "outline", "parked", "pruned", "rewritten")
    STARTED_FIELD_NUMBER: _ClassVar[int]
    READY_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    OUTLINE_FIELD_NUMBER: _ClassVar[int]
    PARKED_FIELD_NUMBER: _ClassVar[int]
    PRUNED_FIELD_NUMBER: _ClassVar[int]
    REWRITTEN_FIELD_NUMBER: _ClassVar[int]
    started: int
    ready: Ready
    result: Result
    outline: Outline
    parked: bool
    pruned: Pruned
    rewritten: Rewritten
    def __init__(self, started: _Optional[int] = ..., ready: _Optional[_Union[Ready, _Mapping]] = ..., result: _Optional[_Union[Result, _Mapping]] = ..., outline: _Optional[_Union[Outline, _Mapping]] = ..., parked: _Optional[bool] = ..., pruned: _Optional[_Union[Pruned, _Mapping]] = ..., rewritten: _Optional[_Union[Rewritten, _Mapping]] = ...) -> None: ...

class Ready(_message.Message):
    __slots__ = ("error", "unconfined")
    ERROR_FIELD_NUMBER: _ClassVar[int]
    UNCONFINED_FIELD_NUMBER: _ClassVar[int]
    error: str
    unconfined: str
    def __init__(self, error: _Optional[str] = ..., unconfined: _Optional[str] = ...) -> None: ...

class Pair(_message.Message):
    __slots__ = ("name", "value")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    name: str
    value: str
    def __init__(self, name: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...

class Build(_message.Message):
    __slots__ = ("root", "entries", "cwd", "packages", "options", "overrides", "path_selectors", "sort_keys", "show_hidden", "disable_none", "debug", "strict_range_check", "access", "memory_limit", "max_output_size", "probe", "guarding")
    ROOT_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    CWD_FIELD_NUMBER: _ClassVar[int]
    PACKAGES_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    OVERRIDES_FIELD_NUMBER: _ClassVar[int]
    PATH_SELECTORS_FIELD_NUMBER: _ClassVar[int]
    SORT_KEYS_FIELD_NUMBER: _ClassVar[int]
    SHOW_HIDDEN_FIELD_NUMBER: _ClassVar[int]
    DISABLE_NONE_FIELD_NUMBER: _ClassVar[int]
    DEBUG_FIELD_NUMBER: _ClassVar[int]
    STRICT_RANGE_CHECK_FIELD_NUMBER: _ClassVar[int]
    ACCESS_FIELD_NUMBER: _ClassVar[int]
    MEMORY_LIMIT_FIELD_NUMBER: _ClassVar[int]
    MAX_OUTPUT_SIZE_FIELD_NUMBER: _ClassVar[int]
    PROBE_FIELD_NUMBER: _ClassVar[int]
    GUARDING_FIELD_NUMBER: _ClassVar[int]
    root: str
    entries: _containers.RepeatedScalarFieldContainer[str]
    cwd: str
    packages: _containers.RepeatedCompositeFieldContainer[Pair]
    options: _containers.RepeatedCompositeFieldContainer[Pair]
    overrides: _containers.RepeatedScalarFieldContainer[str]
    path_selectors: _containers.RepeatedScalarFieldContainer[str]
    sort_keys: bool
    show_hidden: bool
    disable_none: bool
    debug: bool
    strict_range_check: bool
    access: Access
    memory_limit: int
    max_output_size: int
    probe: Probe
    guarding: Guarding
    def __init__(self, root: _Optional[str] = ..., entries: _Optional[_Iterable[str]] = ..., cwd: _Optional[str] = ..., packages: _Optional[_Iterable[_Union[Pair, _Mapping]]] = ..., options: _Optional[_Iterable[_Union[Pair, _Mapping]]] = ..., overrides: _Optional[_Iterable[str]] = ..., path_selectors: _Optional[_Iterable[str]] = ..., sort_keys: _Optional[bool] = ..., show_hidden: _Optional[bool] = ..., disable_none: _Optional[bool] = ..., debug: _Optional[bool] = ..., strict_range_check: _Optional[bool] = ..., access: _Optional[_Union[Access, _Mapping]] = ..., memory_limit: _Optional[int] = ..., max_output_size: _Optional[int] = ..., probe: _Optional[_Union[Probe, _Mapping]] = ..., guarding: _Optional[_Union[Guarding, str]] = ...) -> None: ...

class Probe(_message.Message):
    __slots__ = ("files", "marker")
    FILES_FIELD_NUMBER: _ClassVar[int]
    MARKER_FIELD_NUMBER: _ClassVar[int]
    files: _containers.RepeatedScalarFieldContainer[str]
    marker: str
    def __init__(self, files: _Optional[_Iterable[str]] = ..., marker: _Optional[str] = ...) -> None: ...

class Access(_message.Message):
    __slots__ = ("requested", "trusted", "secret", "environment", "hidden", "listable", "own_options")
    REQUESTED_FIELD_NUMBER: _ClassVar[int]
    TRUSTED_FIELD_NUMBER: _ClassVar[int]
    SECRET_FIELD_NUMBER: _ClassVar[int]
    ENVIRONMENT_FIELD_NUMBER: _ClassVar[int]
    HIDDEN_FIELD_NUMBER: _ClassVar[int]
    LISTABLE_FIELD_NUMBER: _ClassVar[int]
    OWN_OPTIONS_FIELD_NUMBER: _ClassVar[int]
    requested: _containers.RepeatedScalarFieldContainer[str]
    trusted: _containers.RepeatedScalarFieldContainer[str]
    secret: _containers.RepeatedScalarFieldContainer[str]
    environment: _containers.RepeatedCompositeFieldContainer[Pair]
    hidden: _containers.RepeatedScalarFieldContainer[str]
    listable: bool
    own_options: bool
    def __init__(self, requested: _Optional[_Iterable[str]] = ..., trusted: _Optional[_Iterable[str]] = ..., secret: _Optional[_Iterable[str]] = ..., environment: _Optional[_Iterable[_Union[Pair, _Mapping]]] = ..., hidden: _Optional[_Iterable[str]] = ..., listable: _Optional[bool] = ..., own_options: _Optional[bool] = ...) -> None: ...

class Pruned(_message.Message):
    __slots__ = ("files", "watch", "indexes", "whole_size")
    class FilesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: bytes
        def __init__(self, key: _Optional[str] = ..., value: _Optional[bytes] = ...) -> None: ...
    class IndexesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: bytes
        def __init__(self, key: _Optional[str] = ..., value: _Optional[bytes] = ...) -> None: ...
    FILES_FIELD_NUMBER: _ClassVar[int]
    WATCH_FIELD_NUMBER: _ClassVar[int]
    INDEXES_FIELD_NUMBER: _ClassVar[int]
    WHOLE_SIZE_FIELD_NUMBER: _ClassVar[int]
    files: _containers.ScalarMap[str, bytes]
    watch: _containers.RepeatedScalarFieldContainer[str]
    indexes: _containers.ScalarMap[str, bytes]
    whole_size: int
    def __init__(self, files: _Optional[_Mapping[str, bytes]] = ..., watch: _Optional[_Iterable[str]] = ..., indexes: _Optional[_Mapping[str, bytes]] = ..., whole_size: _Optional[int] = ...) -> None: ...

class Rewritten(_message.Message):
    __slots__ = ("files", "entries", "originals", "origins", "watch", "unchecked", "faults", "refusal", "probe", "private", "guarding")
    class FilesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: bytes
        def __init__(self, key: _Optional[str] = ..., value: _Optional[bytes] = ...) -> None: ...
    class OriginalsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class OriginsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: LineMap
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[LineMap, _Mapping]] = ...) -> None: ...
    FILES_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    ORIGINALS_FIELD_NUMBER: _ClassVar[int]
    ORIGINS_FIELD_NUMBER: _ClassVar[int]
    WATCH_FIELD_NUMBER: _ClassVar[int]
    UNCHECKED_FIELD_NUMBER: _ClassVar[int]
    FAULTS_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    PROBE_FIELD_NUMBER: _ClassVar[int]
    PRIVATE_FIELD_NUMBER: _ClassVar[int]
    GUARDING_FIELD_NUMBER: _ClassVar[int]
    files: _containers.ScalarMap[str, bytes]
    entries: _containers.RepeatedScalarFieldContainer[str]
    originals: _containers.ScalarMap[str, str]
    origins: _containers.MessageMap[str, LineMap]
    watch: _containers.RepeatedScalarFieldContainer[str]
    unchecked: str
    faults: _containers.RepeatedCompositeFieldContainer[Fault]
    refusal: Fault
    probe: Probe
    private: _containers.RepeatedCompositeFieldContainer[PrivateKeys]
    guarding: Guarding
    def __init__(self, files: _Optional[_Mapping[str, bytes]] = ..., entries: _Optional[_Iterable[str]] = ..., originals: _Optional[_Mapping[str, str]] = ..., origins: _Optional[_Mapping[str, LineMap]] = ..., watch: _Optional[_Iterable[str]] = ..., unchecked: _Optional[str] = ..., faults: _Optional[_Iterable[_Union[Fault, _Mapping]]] = ..., refusal: _Optional[_Union[Fault, _Mapping]] = ..., probe: _Optional[_Union[Probe, _Mapping]] = ..., private: _Optional[_Iterable[_Union[PrivateKeys, _Mapping]]] = ..., guarding: _Optional[_Union[Guarding, str]] = ...) -> None: ...

class LineMap(_message.Message):
    __slots__ = ("files", "lines")
    FILES_FIELD_NUMBER: _ClassVar[int]
    LINES_FIELD_NUMBER: _ClassVar[int]
    files: _containers.RepeatedScalarFieldContainer[str]
    lines: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, files: _Optional[_Iterable[str]] = ..., lines: _Optional[_Iterable[int]] = ...) -> None: ...

class Fault(_message.Message):
    __slots__ = ("file", "line", "text")
    FILE_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    file: str
    line: int
    text: str
    def __init__(self, file: _Optional[str] = ..., line: _Optional[int] = ..., text: _Optional[str] = ...) -> None: ...

class PrivateKeys(_message.Message):
    __slots__ = ("names", "required", "public", "may_be_data")
    NAMES_FIELD_NUMBER: _ClassVar[int]
    REQUIRED_FIELD_NUMBER: _ClassVar[int]
    PUBLIC_FIELD_NUMBER: _ClassVar[int]
    MAY_BE_DATA_FIELD_NUMBER: _ClassVar[int]
    names: _containers.RepeatedScalarFieldContainer[str]
    required: _containers.RepeatedScalarFieldContainer[str]
    public: _containers.RepeatedScalarFieldContainer[str]
    may_be_data: bool
    def __init__(self, names: _Optional[_Iterable[str]] = ..., required: _Optional[_Iterable[str]] = ..., public: _Optional[_Iterable[str]] = ..., may_be_data: _Optional[bool] = ...) -> None: ...

class Outline(_message.Message):
    __slots__ = ("obstacle", "watch", "impurity", "reads", "reads_need_items", "layout", "unparkable", "items_last", "only_copies_bookkeeping", "size")
    OBSTACLE_FIELD_NUMBER: _ClassVar[int]
    WATCH_FIELD_NUMBER: _ClassVar[int]
    IMPURITY_FIELD_NUMBER: _ClassVar[int]
    READS_FIELD_NUMBER: _ClassVar[int]
    READS_NEED_ITEMS_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    UNPARKABLE_FIELD_NUMBER: _ClassVar[int]
    ITEMS_LAST_FIELD_NUMBER: _ClassVar[int]
    ONLY_COPIES_BOOKKEEPING_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    obstacle: str
    watch: _containers.RepeatedScalarFieldContainer[str]
    impurity: str
    reads: _containers.RepeatedCompositeFieldContainer[Read]
    reads_need_items: bool
    layout: Layout
    unparkable: str
    items_last: bool
    only_copies_bookkeeping: bool
    size: int
    def __init__(self, obstacle: _Optional[str] = ..., watch: _Optional[_Iterable[str]] = ..., impurity: _Optional[str] = ..., reads: _Optional[_Iterable[_Union[Read, _Mapping]]] = ..., reads_need_items: _Optional[bool] = ..., layout: _Optional[_Union[Layout, _Mapping]] = ..., unparkable: _Optional[str] = ..., items_last: _Optional[bool] = ..., only_copies_bookkeeping: _Optional[bool] = ..., size: _Optional[int] = ...) -> None: ...

class Read(_message.Message):
    __slots__ = ("keys", "whole")
    KEYS_FIELD_NUMBER: _ClassVar[int]
    WHOLE_FIELD_NUMBER: _ClassVar[int]
    keys: _containers.RepeatedScalarFieldContainer[str]
    whole: bool
    def __init__(self, keys: _Optional[_Iterable[str]] = ..., whole: _Optional[bool] = ...) -> None: ...

class Layout(_message.Message):
    __slots__ = ("preloads", "exit", "last_line", "assigns_items", "assigns_kind")
    class Exit(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        NONE: _ClassVar[Layout.Exit]
        ITEMS: _ClassVar[Layout.Exit]
        STREAM: _ClassVar[Layout.Exit]
        EXPRESSION: _ClassVar[Layout.Exit]
    NONE: Layout.Exit
    ITEMS: Layout.Exit
    STREAM: Layout.Exit
    EXPRESSION: Layout.Exit
    PRELOADS_FIELD_NUMBER: _ClassVar[int]
    EXIT_FIELD_NUMBER: _ClassVar[int]
    LAST_LINE_FIELD_NUMBER: _ClassVar[int]
    ASSIGNS_ITEMS_FIELD_NUMBER: _ClassVar[int]
    ASSIGNS_KIND_FIELD_NUMBER: _ClassVar[int]
    preloads: _containers.RepeatedCompositeFieldContainer[Pair]
    exit: Layout.Exit
    last_line: int
    assigns_items: bool
    assigns_kind: bool
    def __init__(self, preloads: _Optional[_Iterable[_Union[Pair, _Mapping]]] = ..., exit: _Optional[_Union[Layout.Exit, str]] = ..., last_line: _Optional[int] = ..., assigns_items: _Optional[bool] = ..., assigns_kind: _Optional[bool] = ...) -> None: ...

class Result(_message.Message):
    __slots__ = ("output", "printed", "error", "oversize", "assigns_items", "declined", "failure", "cut_short", "revealed", "quoted_output", "waits")
    class Failure(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        CRASH: _ClassVar[Result.Failure]
        COMPILE: _ClassVar[Result.Failure]
        REFUSAL: _ClassVar[Result.Failure]
    CRASH: Result.Failure
    COMPILE: Result.Failure
    REFUSAL: Result.Failure
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    PRINTED_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    OVERSIZE_FIELD_NUMBER: _ClassVar[int]
    ASSIGNS_ITEMS_FIELD_NUMBER: _ClassVar[int]
    DECLINED_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    CUT_SHORT_FIELD_NUMBER: _ClassVar[int]
    REVEALED_FIELD_NUMBER: _ClassVar[int]
    QUOTED_OUTPUT_FIELD_NUMBER: _ClassVar[int]
    WAITS_FIELD_NUMBER: _ClassVar[int]
    output: bytes
    printed: str
    error: str
    oversize: int
    assigns_items: bool
    declined: bool
    failure: Result.Failure
    cut_short: bool
    revealed: bool
    quoted_output: bytes
    waits: bool
    def __init__(self, output: _Optional[bytes] = ..., printed: _Optional[str] = ..., error: _Optional[str] = ..., oversize: _Optional[int] = ..., assigns_items: _Optional[bool] = ..., declined: _Optional[bool] = ..., failure: _Optional[_Union[Result.Failure, str]] = ..., cut_short: _Optional[bool] = ..., revealed: _Optional[bool] = ..., quoted_output: _Optional[bytes] = ..., waits: _Optional[bool] = ...) -> None: ...
