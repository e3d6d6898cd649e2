//! An installed copy needs nothing from the checkout.

use crate::common::{Folder, bundled};

/// Both ways build in one kept folder, so the dependencies are compiled once.
#[test]
fn it_installs_from_the_package_and_from_git() {
    let (folder, project) = (Folder::new(), bundled(""));
    let (cargo, build) = (env!("CARGO"), concat!(env!("CARGO_TARGET_TMPDIR"), "/install"));
    let install = format!(
        "'{cargo}' install -q --locked --debug --config profile.dev.opt-level=0 --config profile.dev.debug=0"
    );
    let run = folder.shell(&format!(
        "export CARGO_TARGET_DIR='{build}' CARGO_INCREMENTAL=0
         (cd '{project}' && '{cargo}' package -q --locked --allow-dirty --no-verify)
         mkdir source; tar -xzf '{build}/package/wuscan-{version}.crate' -C source --strip-components 1 --touch
         {install} --path source --root packaged
         git init -q source; git -C source add -A; git -C source -c user.name=test -c user.email=test@example.org commit -qm source
         {install} --git \"file://$PWD/source\" --root cloned wuscan
         cp source/samples/lambda.fa source/samples/example.pcap .; rm -rf source",
        version = env!("CARGO_PKG_VERSION")
    ));
    assert_eq!(run.status, Some(0), "{}", run.stderr);

    // A loader that cannot be opened hides the real one.
    ["broken/libOpenCL.so", "broken/libOpenCL.so.1"].iter().for_each(|name| folder.write(name, ""));
    for job in ["scan --set restriction-enzymes lambda.fa", "rules --set example-rules example.pcap"] {
        let expected = folder.run(job).ok();
        assert!(expected.lines().count() > 5);
        for root in ["packaged", "cloned"] {
            assert_eq!(folder.shell(&format!("{root}/bin/wuscan {job} --engine opencl")).ok(), expected);
            assert_eq!(
                folder.shell(&format!("LD_LIBRARY_PATH=broken {root}/bin/wuscan {job}")).ok(),
                expected
            );
        }
    }
}
