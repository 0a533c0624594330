package resources

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/quintet-ops/quintet/internal/dogu/descriptor"
	v2 "github.com/quintet-ops/quintet/pkg/apis/dogu/v2"
	"github.com/quintet-ops/quintet/pkg/podspec"
)

// MountsContainer is the init container that copies the additional mounts.
const MountsContainer = "dogu-additional-mounts-init"

const (
	localConfigVolume = "localConfig"
	mountsRoot        = "/dogumount"
	// chownScript takes pairs of owner and path as arguments, so that neither is read as shell.
	chownScript = `while [ $# -gt 0 ]; do mkdir -p "$2" && chown -R "$1" "$2" || exit 1; shift 2; done`
)

func (w Workload) initContainers(main corev1.ResourceRequirements) (containers []corev1.Container) {
	writable := writableVolumes(w.Descriptor)
	if len(writable) == 0 {
		return nil
	}
	chown := corev1.Container{
		Name: "dogu-volume-chown-init", Image: w.ChownImage, Resources: main,
		Command:         []string{"sh", "-c", chownScript, "sh"},
		SecurityContext: helperSecurity(0, 0, "CHOWN", "DAC_OVERRIDE"),
	}
	for _, volume := range writable {
		owner, group := idsOf(volume)
		// Below a root of their own, the volumes cannot cover the helper's programs.
		mount := w.doguMount(mountsRoot, volume)
		chown.Command = append(chown.Command, strconv.FormatInt(owner, 10)+":"+strconv.FormatInt(group, 10), mount.MountPath)
		chown.VolumeMounts = append(chown.VolumeMounts, mount)
	}
	if w.ChownImage != "" {
		containers = append(containers, chown)
	}
	if _, found := findVolume(w.Descriptor, localConfigVolume); !found {
		return containers
	}
	// It runs without mounts too: it removes the files of earlier ones, which it lists in localConfig.
	owner, group := idsOf(writable[0])
	mounts := corev1.Container{
		Name: MountsContainer, Image: w.MountsImage, Resources: main, Args: []string{"copy"},
		SecurityContext: helperSecurity(owner, group),
		VolumeMounts:    slices.Concat(chown.VolumeMounts, readOnlyMounts(mountsRoot, w.doguConfig()), readOnlyMounts("", w.mountSources())),
	}
	for _, mount := range w.Dogu.Spec.AdditionalMounts {
		target, _ := findVolume(w.Descriptor, mount.Volume)
		mounts.Args = append(mounts.Args, "-source=/datamount/"+mount.Name, "-target="+path.Join(mountsRoot, target.Path, mount.Subfolder))
	}
	return append(containers, mounts)
}

// mountSources are the ConfigMaps and Secrets of the additional mounts, each once.
func (w Workload) mountSources() (sources []mounted) {
	for _, mount := range w.Dogu.Spec.AdditionalMounts {
		source := mounted{name: volumeName("mount-" + mount.Name), path: "/datamount/" + mount.Name, source: fromConfigMap(mount.Name, false)}
		if mount.SourceType == "Secret" {
			source.source = fromSecret(mount.Name)
		}
		sources = override(sources, []mounted{source}, func(m mounted) string { return m.name })
	}
	return sources
}

func mountProblems(mounts []v2.DataMount, d *descriptor.Descriptor) (problems []string) {
	if _, found := findVolume(d, localConfigVolume); !found && len(mounts) > 0 {
		problems = append(problems, "additionalMounts need a volume named "+localConfigVolume+" in the descriptor")
	}
	for i, mount := range mounts {
		report := func(format string, args ...any) {
			problems = append(problems, fmt.Sprintf("additionalMounts[%d] ", i)+fmt.Sprintf(format, args...))
		}
		if _, found := findVolume(d, mount.Volume); !found {
			report("names volume %q, which the descriptor lacks or fills from a ConfigMap", mount.Volume)
		}
		if subfolder := strings.TrimLeft(mount.Subfolder, "/"); subfolder != "" && !filepath.IsLocal(subfolder) {
			report("has a subfolder outside its volume")
		}
		if slices.Contains(mounts[:i], mount) {
			report("repeats an earlier entry")
		}
		if slices.ContainsFunc(mounts[:i], func(other v2.DataMount) bool { return other.Name == mount.Name && other.SourceType != mount.SourceType }) {
			report("shares its name with a source of the other type")
		}
	}
	return problems
}

func findVolume(d *descriptor.Descriptor, name string) (descriptor.Volume, bool) {
	for _, volume := range writableVolumes(d) {
		if volume.Name == name {
			return volume, true
		}
	}
	return descriptor.Volume{}, false
}

// idsOf relies on the descriptor having been checked when it was parsed.
func idsOf(volume descriptor.Volume) (owner, group int64) {
	owner, _ = volume.Owner.ID()
	group, _ = volume.Group.ID()
	return owner, group
}

func (w Workload) addExporter(pod *corev1.PodSpec, main corev1.ResourceRequirements) {
	if !w.Dogu.Spec.ExportMode {
		return
	}
	key := mounted{name: "importer-publickey-volume", path: "/root/.ssh/authorized_keys", subPath: "publicKey", source: fromConfigMap("ces-importer-public-key", false)}
	exporter := corev1.Container{
		Name: ExporterName(w.Dogu.Name), Image: w.ExporterImage, Resources: w.helperResources(main),
		// It is an SSH server, which runs as root and confines its sessions.
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			Capabilities: &corev1.Capabilities{
				Drop: []corev1.Capability{allCapabilities},
				Add:  []corev1.Capability{"CHOWN", "DAC_OVERRIDE", "NET_BIND_SERVICE", "SETGID", "SETUID", "SYS_CHROOT"},
			},
		},
		Env:          []corev1.EnvVar{{Name: "DOGU_NAME", Value: w.Dogu.Name}},
		VolumeMounts: readOnlyMounts("", []mounted{key}),
	}
	if w.Descriptor.NeedsPVC() {
		exporter.VolumeMounts = append(exporter.VolumeMounts, corev1.VolumeMount{Name: w.dataVolume(), MountPath: "/data"})
	}
	pod.Containers = append(pod.Containers, exporter)
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: key.name, VolumeSource: key.source})
}

// ExporterName names the container of export mode.
func ExporterName(dogu string) string { return volumeName(dogu + "-exporter") }

// CopyHelperSettings gives the containers beside the dogu's the resources that they have in another pod, and the
// exporter its security context. These settings are no reason to restart a dogu.
func CopyHelperSettings(dogu string, to *corev1.PodSpec, from func(container string) *corev1.Container) {
	for _, container := range slices.Concat(to.InitContainers, to.Containers) {
		target, source := podspec.Container(to, container.Name), from(container.Name)
		if container.Name == dogu || source == nil {
			continue
		}
		if target.Resources = source.Resources; container.Name == ExporterName(dogu) {
			target.SecurityContext = source.SecurityContext
		}
	}
}
