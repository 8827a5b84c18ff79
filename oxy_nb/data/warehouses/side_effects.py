"""Functions that change something, or reach outside the database, even inside a SELECT."""

from __future__ import annotations

import fnmatch
import re
from functools import cache

_POSTGRES = """
    nextval setval set_config setseed txid_current pg_current_xact_id pg_export_snapshot pg_notify
    pg_terminate_backend pg_cancel_backend pg_reload_conf pg_rotate_logfile* pg_promote pg_log_*
    pg_advisory_* pg_try_advisory_* dblink* postgres_fdw_disconnect* loread lowrite
    lo_creat* lo_import lo_export lo_unlink lo_open lo_close lo_put lo_get lo_from_bytea
    lo_truncate* lo_lseek* lo_tell*
    pg_read_* pg_ls_* pg_stat_file pg_file_* pg_logdir_ls pg_stat_reset* pg_stat_*_reset
    pg_switch_wal pg_backup_* pg_start_backup pg_stop_backup pg_wal_replay_* pg_create_* pg_drop_*
    pg_copy_* pg_logical_* pg_replication_* pg_sync_* pg_import_* pg_restore_* pg_clear_*
    pg_nextoid pg_prewarm autoprewarm_* pg_truncate_* pg_buffercache_evict* heap_force_*
    brin_summarize_* brin_desummarize_range gin_clean_pending_list binary_upgrade_*
    query_to_xml* cursor_to_xml* ts_stat ts_rewrite crosstab* connectby xpath_table
    http http_get http_post http_put http_patch http_delete http_head http_set_curlopt
    query_export_to_s3 table_import_from_s3 aws_lambda.invoke cron.*schedule*
    change_query_priority change_session_priority change_user_priority reboot_cluster
"""

# Patterns for names, by sqlglot's name for the dialect. Functions that run SQL held in a string
# are here too, since the guard cannot see into it.
_PATTERNS = {
    "postgres": _POSTGRES,
    "redshift": _POSTGRES,
    "mysql": """
        load_file get_lock release_lock release_all_locks nextval setval sys_exec sys_eval sys_set
        service_get_*_locks service_release_locks keyring_* audit_log_* version_tokens_*
        group_replication_* asynchronous_connection_failover_* spider_* set_firewall_mode
    """,
    "clickhouse": """
        url urlcluster file filecluster filesystem remote remotesecure cluster clusterallreplicas
        s3 s3cluster gcs oss cosn hdfs* azureblobstorage* iceberg icebergs3* icebergazure*
        iceberghdfs* iceberglocal* icebergcluster deltalake* hudi* paimon* hive ytsaurus
        arrowflight mysql postgresql sqlite mongodb redis jdbc odbc executable input eval
        mssql oracle bigquery elasticsearch python arrowstream catboostevaluate generateserialid
    """,
    "snowflake": """
        system$* nextval getnextval get_presigned_url build_scoped_file_url to_query
        execute_ai_evaluation
    """,
    "bigquery": "external_query",
    "trino": "query raw_query native_query procedure",
    "sqlite": "load_extension readfile writefile edit fts3_tokenizer fsdir zipfile",
    "duckdb": """
        nextval setseed checkpoint force_checkpoint query json_execute_serialized_sql getenv md_*
        enable_logging disable_logging write_log truncate_duckdb_logs
        enable_profiling disable_profiling
    """,
    "oracle": """
        nextval utl_http.* utl_tcp.* utl_smtp.* utl_inaddr.* utl_file.* httpuritype dbms_xmlgen.*
        dbms_pipe.* dbms_lock.* dbms_scheduler.*
    """,
    "tsql": "openrowset openquery opendatasource xp_* sp_*",
}


def has_side_effects(name: str, sqlglot_dialect: str) -> bool:
    """Whether to refuse a function. An engine with no list of its own gets every list."""
    return any(map(_matcher(sqlglot_dialect).match, {name.lower(), name.lower().split(".")[-1]}))


@cache
def _matcher(dialect: str) -> re.Pattern[str]:
    patterns = _PATTERNS.get(dialect) or " ".join(_PATTERNS.values())
    return re.compile("|".join(map(fnmatch.translate, patterns.split())))
