source "$(dirname "$0")/common.sh"

"$CPACK" --config "$BUILD/CPackConfig.cmake" -B "$scratch"
[[ $(dpkg-deb --field isobin_*.deb Depends) == *opencl-icd*libhdf5* ]]
dpkg-deb --extract isobin_*.deb root
check_program "$scratch/root/usr"
