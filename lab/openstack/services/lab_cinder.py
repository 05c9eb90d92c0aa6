"""A stand-in for Cinder's back end: volumes exist only in its database."""

from cinder.volume import driver


class Driver(driver.VolumeDriver):
    def nothing(self, *_args: object, **_rest: object) -> None:
        pass

    check_for_setup_error = create_volume = delete_volume = ensure_export = nothing
    create_export = remove_export = terminate_connection = nothing

    def clone_image(self, *_args: object, **_rest: object) -> tuple[None, bool]:
        return None, True

    def initialize_connection(self, *_args: object, **_rest: object) -> dict[str, object]:
        return {"driver_volume_type": "local", "data": {}}

    def get_volume_stats(self, *_args: object, **_rest: object) -> dict[str, object]:
        return {
            "volume_backend_name": "lab",
            "vendor_name": "lab",
            "driver_version": "1",
            "storage_protocol": "iSCSI",
            "total_capacity_gb": 100_000,
            "free_capacity_gb": 100_000,
            "reserved_percentage": 0,
        }
