"""Whether the server itself keeps a login from its files, its programs and its passwords.

A query can undo a SET ROLE, so what counts is every role that the login could take.
"""

from tui_transform.engine.adapters.session import Session
from tui_transform.engine.core.errors import refusal

_FILE_ROLES = "'pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program'"
_FILE_FUNCTIONS = (
    "'pg_read_file', 'pg_read_binary_file', 'pg_ls_dir', 'pg_stat_file', 'lo_import', 'lo_export'"
)
_POWERS = f"""select r.rolname, power.what
from pg_catalog.pg_roles as r, lateral (
    select 'is a superuser' where r.rolsuper
    union all select 'may reach the server''s files' where r.rolname in ({_FILE_ROLES})
    union all select 'may call ' || p.proname from pg_catalog.pg_proc as p
        where p.proname in ({_FILE_FUNCTIONS}) and pg_catalog.has_function_privilege(r.oid, p.oid, 'execute')
    union all select 'may read the hashes of passwords'
        where pg_catalog.has_table_privilege(r.oid, 'pg_catalog.pg_authid', 'select')
    union all select 'may grant itself any role'
        where r.rolcreaterole and pg_catalog.current_setting('server_version_num')::int < 160000
) as power (what)
where pg_catalog.pg_has_role(session_user, r.oid, 'member')
order by not r.rolsuper, r.rolname
limit 1"""


def require_ordinary_role(session: Session) -> None:
    for role, power in session.execute(_POWERS, fetch=True).rows:
        session.close()
        raise refusal(
            f"The role {role} {power}, so an agent's SQL cannot be confined on this target.",
            hint="Give agents a target with an ordinary role, or start with --trust-warehouse.",
        )
