source "$(dirname "$0")/common.sh"

# A repository of the sources as they are now, committed or not.
mkdir repository
cp -R "$SOURCE"/{CMakeLists.txt,apps,kernels,lib} repository
git -C repository init --quiet --initial-branch main
git -C repository add .
git -C repository -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false \
    commit --quiet --message sources
url="-DISOBIN_URL=file://$scratch/repository"

# With HDF5 it is only configured, which checks the targets: compiling it all again would take minutes.
configure_outside whole "$url"

configure_outside outside "$url" -DISOBIN_WITH_HDF5=OFF -DCMAKE_DISABLE_FIND_PACKAGE_HDF5=ON
"$CMAKE" --build outside --parallel 2
check_example arrays
check_example primitives
"$CMAKE" --install outside --prefix "$scratch/prefix"
[[ ! -e prefix ]]
