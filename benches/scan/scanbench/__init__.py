"""Workloads, measurements and reports of the scan benchmark."""
