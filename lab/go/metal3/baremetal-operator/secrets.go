package main

import (
	"encoding/json"
	"fmt"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/yaml"

	"lab/metal3/api"
)

const secretFinalizer = metal3.BareMetalHostFinalizer + "/secret"

// secret reads a Secret, and saves it with the operator's label and any other changes.
func (p *pass) secret(namespace, name string, changes ...func(*corev1.Secret)) (map[string][]byte, error) {
	secret := &corev1.Secret{}
	if err := p.Get(p.ctx, client.ObjectKey{Namespace: namespace, Name: name}, secret); err != nil {
		return nil, err
	}
	before := secret.DeepCopy()
	metav1.SetMetaDataLabel(&secret.ObjectMeta, "environment.metal3.io", "baremetal")
	for _, change := range changes {
		change(secret)
	}
	if equality.Semantic.DeepEqual(before, secret) {
		return secret.Data, nil
	}
	return secret.Data, p.Update(p.ctx, secret)
}

// readCredentials makes the host an owner of its BMC's Secret, which is why a move takes the Secret along.
func (p *pass) readCredentials() error {
	host, state := p.host, p.host.Status.Provisioning.State
	if state == metal3.StateNone || state == metal3.StateUnmanaged || state == metal3.StateDeleting {
		return nil
	}
	data, err := p.secret(host.Namespace, host.Spec.BMC.CredentialsName, func(secret *corev1.Secret) {
		_ = controllerutil.SetOwnerReference(host, secret, p.Scheme())
		if secret.DeletionTimestamp == nil {
			controllerutil.AddFinalizer(secret, secretFinalizer)
		}
	})
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	p.username, p.password = strings.TrimSpace(string(data["username"])), strings.TrimSpace(string(data["password"]))
	if (p.username == "" || p.password == "") && host.DeletionTimestamp == nil {
		message := fmt.Sprintf("the Secret %s is missing, or lacks username or password", host.Spec.BMC.CredentialsName)
		return api.Refusal{Code: api.RegistrationFailed, Message: message}
	}
	return nil
}

func (p *pass) releaseCredentials() error {
	_, err := p.secret(p.host.Namespace, p.host.Spec.BMC.CredentialsName, func(secret *corev1.Secret) {
		controllerutil.RemoveFinalizer(secret, secretFinalizer)
	})
	return client.IgnoreNotFound(err)
}

func (p *pass) hostData(reference *corev1.SecretReference, key string) ([]byte, error) {
	if reference == nil {
		return nil, nil
	}
	data, err := p.secret(p.host.Namespace, reference.Name)
	if value, found := data[key]; found {
		return value, err
	}
	return data["value"], err
}

// configDrive is the files of openstack/latest, by name.
func (p *pass) configDrive() (map[string]string, error) {
	host := p.host
	userData, err := p.hostData(host.Spec.UserData, "userData")
	if err != nil {
		return nil, err
	}
	files := map[string]string{"user_data": string(userData)}
	metaData := map[string]any{
		"uuid": host.UID, "metal3-namespace": host.Namespace, "metal3-name": host.Name,
		"name": host.Name, "local-hostname": host.Name, "local_hostname": host.Name,
	}
	for _, file := range []struct {
		name, key string
		secret    *corev1.SecretReference
		content   map[string]any
	}{
		{"meta_data.json", "metaData", host.Spec.MetaData, metaData},
		{"network_data.json", "networkData", host.Spec.NetworkData, map[string]any{}},
	} {
		text, err := p.hostData(file.secret, file.key)
		if err == nil && len(text) > 0 {
			err = yaml.Unmarshal(text, &file.content)
		}
		if err != nil {
			return nil, err
		}
		text, _ = json.Marshal(file.content)
		files[file.name] = string(text)
	}
	return files, nil
}
